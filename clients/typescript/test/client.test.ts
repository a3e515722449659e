import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, LongarmError, UnavailableError, visitorId, type Json } from "../src/index.js";
import { hangUp, PRIVACY, problem, stall, wire } from "./support.js";

test("a retry sends the same bytes, ids included", async (t) => {
  const { url, seen, mishaps } = await wire(t);
  const client = new Client(url, { key: "secret" });
  mishaps.push(hangUp, problem(503, "overloaded"));
  const decision = await client.act("checkout");
  mishaps.push(hangUp);
  assert.equal(await client.feedback(decision, { reward: 2 }), "accepted");
  const bodies = [...new Set(seen.map(({ body }) => body))];
  assert.equal(seen.length, 5);
  assert.equal(bodies.length, 2);
  assert.match(bodies.join(), /"request_id":"\w{32}".*"feedback_id":"\w{32}"/);
  assert.equal(seen[0]?.key, "Bearer secret");
});

test("`at` is sent as a time with its zone", async (t) => {
  const { url, seen } = await wire(t);
  const at = new Date(Date.UTC(2026, 0, 31, 9));
  await new Client(url).feedback({ experiment: "checkout", subject: 7 }, { reward: 2, at });
  assert.match(seen[0]?.body ?? "", /"at":"2026-01-31T09:00:00.000Z"/);
});

test("a refusal is thrown at once, even with a fallback", async (t) => {
  const { url, seen, mishaps } = await wire(t);
  mishaps.push(problem(404, "experiment_not_found"));
  const expected = { name: "LongarmError", code: "experiment_not_found", status: 404 };
  await assert.rejects(new Client(url).act("checkout", { fallback: "control" }), expected);
  assert.equal(seen.length, 1);
});

test("a Retry-After past the timeout ends the call", async (t) => {
  const { url, seen, mishaps } = await wire(t);
  mishaps.push(problem(429, "rate_limited", { "Retry-After": "60" }));
  await assert.rejects(new Client(url).act("checkout"), { retryAfterMs: 60_000 });
  assert.equal(seen.length, 1);
});

test("an outage gives the fallback, whose feedback sends nothing", async (t) => {
  const { url, mishaps, reports } = await wire(t);
  const client = new Client(url, { timeoutMs: 200, retries: 0 });
  mishaps.push(stall, (response) => response.writeHead(502).end("<html>"));
  await assert.rejects(client.act("checkout"), UnavailableError);
  const decision = await client.act("checkout", { fallback: "control" });
  assert.deepEqual(decision, { arm: "control", isFallback: true });
  assert.equal(await client.feedback(decision, { reward: 1 }), "ignored");
  assert.deepEqual(reports(), []);
});

test("a request that is not safe to repeat is sent once", async (t) => {
  const { url, seen, mishaps } = await wire(t);
  mishaps.push(hangUp);
  await assert.rejects(new Client(url).request("POST", "/experiments/a/reset"), UnavailableError);
  assert.equal(seen.length, 1);
});

test("a batch is split, keeps its order and returns its errors", async (t) => {
  const { url, seen } = await wire(t);
  const requests = Array.from({ length: 1002 }, (_, i) => ({ experiment: i ? "a" : "missing" }));
  const results = await new Client(url).actBatch(requests);
  const sizes = seen.map(({ body }) => ((JSON.parse(body) as Json).requests as Json[]).length);
  assert.deepEqual(sizes, [1000, 2]);
  assert.ok(results[0] instanceof LongarmError);
  assert.equal((results[1001] as { decisionId: string }).decisionId, "d1001");
});

test("NaN, and the outcome of a private decision, are not sent", async (t) => {
  const { url, reports } = await wire(t, { privacy: PRIVACY });
  const client = new Client(url);
  await assert.rejects(client.feedback("d1", { reward: NaN }), /`reward` is not a finite/);
  await assert.rejects(client.feedback(await client.act("a"), { loss: 1 }), { code: "private" });
  assert.deepEqual(reports(), []);
});

test("ids are sent as text, and an empty subject is none", async (t) => {
  const { url, seen } = await wire(t);
  const client = new Client(url);
  const context = { day: new Date(0), ids: [2n ** 63n, 2 ** 52], size: 1e15 };
  await client.act("a", { context, subject: 42, previousSubject: 7n, requestId: 0 });
  await client.feedback(
    { experiment: "a", subject: 42 },
    { metrics: { cost: 1 }, feedbackId: 1001, adjusts: 1000 },
  );
  await client.act("a", { subject: "", requestId: "r" });
  assert.deepEqual(
    seen.map(({ body }) => JSON.parse(body) as Json),
    [
      {
        experiment: "a",
        context: {
          day: "1970-01-01T00:00:00.000Z",
          ids: ["9223372036854775808", "4503599627370496"],
          size: 1e15,
        },
        subject: "42",
        previous_subject: "7",
        request_id: "0",
      },
      {
        experiment: "a",
        subject: "42",
        metrics: { cost: 1 },
        feedback_id: "1001",
        adjusts: "1000",
      },
      { experiment: "a", request_id: "r" },
    ],
  );
});

test("a fallback has the shape that was asked for", async (t) => {
  const { url, mishaps } = await wire(t);
  const client = new Client(url, { retries: 0 });
  const [a, b] = ["a", "b"].map((arm) => ({ arm, isFallback: true }));
  mishaps.push(hangUp, hangUp);
  assert.deepEqual(await client.act("home", { baseline: ["a", "b", "c"], count: 2 }), {
    ...a,
    ranking: [a, b],
  });
  assert.deepEqual(
    await client.act("home", { baseline: "c", fallback: ["a", "b", "c"], backups: 1 }),
    { ...a, backups: [b] },
  );
});

test("it times out without AbortSignal.timeout", async (t) => {
  const { url, mishaps } = await wire(t);
  t.mock.method(AbortSignal, "timeout", () => assert.fail("older browsers lack it"));
  mishaps.push(stall);
  await assert.rejects(new Client(url, { timeoutMs: 50 }).act("a"), { code: "timeout" });
});

test("outside a browser, visitorId warns once and shares no id", (t) => {
  const warn = t.mock.method(console, "warn", () => undefined);
  assert.notEqual(visitorId(), visitorId());
  assert.equal(warn.mock.callCount(), 1);
  assert.match(String(warn.mock.calls[0]?.arguments[0]), /is for browsers/);
});
