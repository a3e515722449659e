import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Decider, type LocalActOptions } from "../src/local/deciding.js";
import { textHash } from "../src/local/model.js";
import { Outbox } from "../src/local/outbox.js";
import { Policy, type Published } from "../src/local/policy.js";

type Case = LocalActOptions & {
  probabilities?: Record<string, number>;
  holdout?: boolean;
  error?: string;
};

const shared = JSON.parse(
  readFileSync(new URL("../../../policy-cases.json", import.meta.url), "utf8"),
) as {
  hashes: { salt: string; text: string; hash: number }[];
  policy: Published;
  draws: { changes: Partial<Published>; cases: (LocalActOptions & { at: number; arm: string })[] };
  groups: { name: string; changes: Partial<Published>; cases: Case[] }[];
};

const rounded = (chances: Readonly<Record<string, number>> = {}) =>
  Object.entries(chances).map(([arm, chance]) => [arm, chance.toFixed(9)]);

test("the hashes", () => {
  for (const { salt, text, hash } of shared.hashes) assert.equal(textHash(salt, text), hash);
});

test("the arms of subjects", () => {
  const policy = new Policy({ ...shared.policy, ...shared.draws.changes });
  for (const { at, arm, ...request } of shared.draws.cases) {
    assert.equal(new Decider(new Outbox(1e6)).act("any", policy, request, at).arm, arm);
  }
});

test("each decision has its own payload", () => {
  const [policy, deciding] = [new Policy(shared.policy), new Decider(new Outbox(1e6))];
  for (const subject of [undefined, undefined, "ada", "ada", "ada"]) {
    const { payload } = deciding.act("any", policy, { arms: ["b"], subject }, 0);
    assert.deepEqual(payload, { colour: "red" });
    Object.assign(payload as object, { colour: "blue" });
  }
});

test("a subject returns to their own decision after a pause or another offer", () => {
  const [usual, deciding] = [new Policy(shared.policy), new Decider(new Outbox(1e6))];
  const paused = new Policy({ ...shared.policy, paused_on: "c" });
  const own = deciding.act("any", usual, { subject: "ada" }, 0);
  for (const [policy, arms] of [[paused], [usual, ["c"]]] as [Policy, string[]?][]) {
    const standIn = deciding.act("any", policy, { subject: "ada", arms }, 1);
    assert.equal(standIn.arm, "c");
    assert.deepEqual(deciding.servedLast("any", policy, "ada", 1), standIn);
    assert.deepEqual(deciding.act("any", usual, { subject: "ada" }, 2), own);
    assert.deepEqual(deciding.servedLast("any", usual, "ada", 2), own);
  }
  assert.equal(deciding.act("any", paused, { subject: "new" }, 1).arm, "c");
  assert.notEqual(deciding.act("any", usual, { subject: "new" }, 2).arm, "c");
});

for (const { name, changes, cases } of shared.groups) {
  test(name, () => {
    const policy = new Policy({ ...shared.policy, ...changes });
    for (const { probabilities, holdout = false, error, ...request } of cases) {
      const options = { ...request, distribution: true };
      const act = () => new Decider(new Outbox(1e6)).act("any", policy, options, 0);
      if (error) {
        assert.throws(act, { code: error });
        continue;
      }
      const decision = act();
      assert.deepEqual(
        rounded(decision.distribution),
        rounded(probabilities),
        JSON.stringify(request),
      );
      assert.equal(decision.holdout, holdout);
      assert.ok(probabilities?.[decision.arm]);
    }
  });
}
