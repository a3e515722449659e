/** Evaluates a policy's model, which gives each arm a weight for a context. */

import type { Json } from "../values.js";

type Path = (string | number)[];

interface Tree {
  features: number[];
  thresholds: number[];
  below: number[];
  otherwise: number[];
  leaves: number[][];
}

export interface PolicyModel {
  shares: number[];
  features: { path: Path; category: number | null }[];
  trees: Tree[];
  power: number;
}

const CRC_TABLE = /* @__PURE__ */ Int32Array.from({ length: 256 }, (_, bits) => {
  for (let round = 0; round < 8; round++) bits = (bits >>> 1) ^ (bits & 1 ? 0xedb88320 : 0);
  return bits;
});

const crcStep = (bits: number, byte: number) =>
  (CRC_TABLE[(bits ^ byte) & 255] as number) ^ (bits >>> 8);

function crc(start: number, text: string): number {
  let bits = start;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 127) return new TextEncoder().encode(text).reduce(crcStep, start);
    bits = crcStep(bits, code);
  }
  return bits;
}

export function textHash(salt: string, text: string): number {
  return mix(~crc(crc(-1, salt), text));
}

/** MurmurHash3's finaliser. A CRC alone is linear, so similar texts would get related hashes. */
export function mix(bits: number): number {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

export const sum = (numbers: readonly number[]) => numbers.reduce((a, b) => a + b, 0);

export function weights(model: PolicyModel, salt: string, context: Json | undefined): number[] {
  const { shares, features, trees, power } = model;
  if (!trees.length) return shares;
  const values: (number | undefined)[] = new Array<undefined>(features.length);
  const votes = shares.map(() => 0);
  for (const tree of trees) {
    let at = tree.features.length ? 0 : -1;
    while (at >= 0) {
      const feature = tree.features[at] as number;
      const value = (values[feature] ??= valueOf(
        features[feature] as PolicyModel["features"][0],
        salt,
        context,
      ));
      at = (value < (tree.thresholds[at] as number) ? tree.below : tree.otherwise)[at] as number;
    }
    const leaf = tree.leaves[-1 - at] as number[];
    for (let pair = 0; pair < leaf.length; pair += 2) {
      (votes[leaf[pair] as number] as number) += leaf[pair + 1] as number;
    }
  }
  const powers = votes.map((count) => {
    let product = count;
    for (let times = 1; times < power; times++) product *= count; // `**` is ten times slower
    return product;
  });
  const scale = (1 - sum(shares)) / sum(powers);
  return shares.map((share, arm) => share + (powers[arm] as number) * scale);
}

function valueOf(
  { path, category }: PolicyModel["features"][0],
  salt: string,
  found: unknown,
): number {
  for (const step of path) {
    const fits = typeof found === "object" && Array.isArray(found) === (typeof step === "number");
    found = fits ? (found as Json | null)?.[step] : undefined;
  }
  if (category === null) return typeof found === "number" ? found : -Infinity;
  const matches = (value: unknown) =>
    (typeof value === "string" || typeof value === "boolean" || Number.isInteger(value)) &&
    textHash(salt, String(value)) === category;
  return Number(Array.isArray(found) ? found.some(matches) : matches(found));
}
