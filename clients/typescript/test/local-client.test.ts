import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { test } from "node:test";

import { LocalClient, PrivacyError, UnavailableError } from "../src/index.js";
import { problem, wire } from "./support.js";

const { policy } = JSON.parse(
  readFileSync(new URL("../../../policy-cases.json", import.meta.url), "utf8"),
) as { policy: object };

const options = { experiments: ["shop"], refreshMs: 1e6, retries: 0 };
const answer = (json: object) => (response: ServerResponse) => response.end(JSON.stringify(json));

test("`ready` gives up on a policy that never ends", { timeout: 30_000 }, async (t) => {
  const server = await wire(t);
  server.mishaps.push((response) => response.write("{"));
  const local = new LocalClient(server.url, { ...options, timeoutMs: 200 });
  assert.equal(await local.ready(), false);
  assert.throws(() => local.act("shop"), { code: "timeout" });
  await local.close();
});

test("a report that was in time outlasts an outage, with its time", async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: 1_000_000 });
  const server = await wire(t);
  const results = { decisions: [], reports: [] };
  server.mishaps.push(answer(policy), problem(503, "overloaded"), answer(results));
  const local = new LocalClient(server.url, options);
  await local.ready();
  local.feedback(local.act("shop"), { reward: 1 });
  assert.throws(() => local.feedback("private-abc", { reward: 1 }), PrivacyError);
  await assert.rejects(local.flush(), UnavailableError);
  t.mock.timers.tick(120_000);
  await local.close();
  const upload = JSON.parse(server.seen[2]?.body ?? "") as {
    sent_at: number;
    reports: { at: number }[];
  };
  assert.deepEqual(
    upload.reports.map(({ at }) => upload.sent_at - at),
    [120_000],
  );
});
