import assert from "node:assert/strict";
import { test } from "node:test";

import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, type ReadableSpan } from "@opentelemetry/sdk-trace-base";

import { Client, LocalClient, PrivateClient } from "../src/index.js";
import { memoryStorage, PRIVACY, problem, wire } from "./support.js";

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

async function traced(work: () => unknown): Promise<ReadableSpan> {
  const span = new BasicTracerProvider().getTracer("test").startSpan("page");
  await context.with(trace.setSpan(context.active(), span), work);
  return span as unknown as ReadableSpan;
}

const FLAG = { "feature_flag.key": "banner", "feature_flag.provider.name": "longarm" };

test("a decision is an event of the current span, whose trace is passed on", async (t) => {
  const server = await wire(t, { probability: 0.5 });
  const client = new Client(server.url, { retries: 0 });
  const span = await traced(async () => {
    await client.act("banner", { subject: "ann" });
    server.mishaps.push(problem(503, "busy"));
    await client.act("banner", { fallback: "plain" });
  });
  await client.act("banner");

  assert.deepEqual(
    new Set(span.events.map(({ name }) => name)),
    new Set(["feature_flag.evaluation"]),
  );
  assert.deepEqual(
    span.events.map(({ attributes }) => attributes),
    [
      {
        ...FLAG,
        "feature_flag.result.variant": "bold",
        "feature_flag.result.reason": "split",
        "longarm.probability": 0.5,
        "longarm.holdout": false,
      },
      {
        ...FLAG,
        "feature_flag.result.variant": "plain",
        "feature_flag.result.reason": "error",
        "error.type": "busy",
      },
    ],
  );
  const { traceId, spanId } = span.spanContext();
  const parent = `00-${traceId}-${spanId}-01`;
  assert.deepEqual(
    server.seen.map((one) => one.trace),
    [parent, parent, undefined],
  );
});

test("a local client records its decisions too", async (t) => {
  const server = await wire(t);
  server.mishaps.push(problem(503, "busy"));
  const client = new LocalClient(server.url, { experiments: ["banner"], retries: 0 });
  const span = await traced(() => client.act("banner", { fallback: "plain" }));
  await client.close();
  assert.equal(span.events[0]?.attributes?.["feature_flag.result.variant"], "plain");
});

test("a private client leaves no trace", async (t) => {
  const server = await wire(t, { privacy: PRIVACY, objective: "reward" });
  const client = new PrivateClient(server.url, { ...PRIVACY, storage: memoryStorage() });
  const span = await traced(async () => client.feedback(await client.act("banner"), { reward: 1 }));
  assert.deepEqual(
    [span.events, server.seen.map((one) => one.trace)],
    [[], [undefined, undefined]],
  );
});
