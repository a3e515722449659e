import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Deciding, type LocalActOptions } from "../src/local/deciding.js";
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
  groups: { name: string; changes: Partial<Published>; cases: Case[] }[];
};

const rounded = (chances: Readonly<Record<string, number>> = {}) =>
  Object.entries(chances).map(([arm, chance]) => [arm, chance.toFixed(9)]);

test("the hashes", () => {
  for (const { salt, text, hash } of shared.hashes) assert.equal(textHash(salt, text), hash);
});

for (const { name, changes, cases } of shared.groups) {
  test(name, () => {
    const policy = new Policy({ ...shared.policy, ...changes });
    for (const { probabilities, holdout = false, error, ...request } of cases) {
      const options = { ...request, distribution: true };
      const act = () => new Deciding(new Outbox(1e6)).act("any", policy, options, 0);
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
