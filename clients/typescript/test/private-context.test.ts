import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";

import { PrivateClient, type Json, type PrivateOptions } from "../src/index.js";
import { hangUp, memoryStorage, problem, until, wire } from "./support.js";

// There is hardly any noise, so that a test can read the device's symbol off the wire.
const PRIVACY = {
  epsilon: 100,
  low: 0,
  high: 1,
  context: { age: ["young", "old"], smokes: [false, true] },
};
const context = { smokes: false, age: "old" };

async function setUp(t: TestContext, changes: Json = {}) {
  const table = {
    version: "v1",
    privacy: { ...PRIVACY, mechanism: "subset-selection" },
    keys: ["age", "smokes"],
    objective: "reward",
    window_seconds: 60,
    arms: ["gentle", "strict"],
    payloads: [1, 2],
    weights: [0, 0, 1, 0].map((second) => [1 - second, second]),
    subset_size: 1,
    ...changes,
  };
  const server = await wire(t, table);
  const storage = memoryStorage();
  const connect = (options: Partial<PrivateOptions> = {}) => {
    const client = new PrivateClient(server.url, { ...PRIVACY, storage, retries: 0, ...options });
    t.after(() => {
      client.close();
    });
    return client;
  };
  const reports = () => server.seen.filter(({ body }) => body).map(({ body }) => body);
  return { ...server, table, connect, reports };
}

test("the arm follows the cell's row, and one frozen symbol stands for all three", async (t) => {
  const { connect, reports } = await setUp(t);
  const client = connect();
  const decision = await client.act("reminder", { context });
  assert.deepEqual([decision.arm, decision.payload, decision.probability], ["strict", 2, 1]);
  await client.feedback(decision, { reward: 1 });
  await client.feedback(decision, { reward: 0 });
  const report = {
    experiment: "reminder",
    report_id: decision.decisionId,
    version: "v1",
    symbols: "0000000000010000",
  };
  assert.deepEqual(reports(), [JSON.stringify(report), JSON.stringify(report)]);
});

test("what was not declared is refused before anything is sent", async (t) => {
  const { connect, seen } = await setUp(t);
  for (const wrong of [{ ...context, smokes: 0 }, { age: "old" }, { ...context, name: "x" }]) {
    const acting = connect().act("reminder", { context: wrong, fallback: "gentle" });
    await assert.rejects(acting, { code: "invalid_request" });
  }
  assert.deepEqual(seen, []);
});

test("other settings are refused, and a flaw in another cell's row stops this one too", async (t) => {
  const options = { context, fallback: "gentle" };
  const lying = await setUp(t, { privacy: { ...PRIVACY, mechanism: "one-bit" } });
  await assert.rejects(lying.connect().act("reminder", options), { code: "privacy_mismatch" });
  const flawed = await setUp(t, { weights: [0, 1, 1, 1].map((weight) => [weight, weight]) });
  assert.ok((await flawed.connect().act("reminder", options)).isFallback);
});

test("a subject keeps one charge and one report through a pause", async (t) => {
  const { connect, table, reports } = await setUp(t);
  const client = connect({ budget: 100, refreshMs: 10 });
  const visit = () => client.act("reminder", { context, subject: "patient-7" });
  const own = await visit();
  Object.assign(table, { arms: ["gentle"], payloads: [1], weights: [[1], [1], [1], [1]] });
  let shown = own;
  await until(() => {
    void visit().then((decision) => (shown = decision));
    return shown.arm === "gentle";
  });
  assert.equal(shown.decisionId, own.decisionId);
  await client.feedback(shown, { reward: 0 });
  assert.match(reports()[0] ?? "", /"0000000000100000"/);
});

test("it keeps deciding in an outage, and on a page that loads during one", async (t) => {
  const { connect, mishaps } = await setUp(t);
  const client = connect({ refreshMs: 10 });
  await client.act("reminder", { context });
  mishaps.push(hangUp, ...Array.from({ length: 5000 }, () => problem(503, "overloaded")));
  await until(() => mishaps.length < 4999);
  for (const each of [client, connect()]) {
    assert.equal((await each.act("reminder", { context })).arm, "strict");
  }
});
