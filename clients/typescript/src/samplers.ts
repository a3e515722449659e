/**
 * Exact samplers, in integers: floating-point noise would betray the outcome in its low bits.
 * After Canonne, Kamath and Steinke, "The Discrete Gaussian for Differential Privacy", section 5.
 */

import { below } from "./random.js";

/** An integer k, with a probability proportional to exp(−rate·|k|). */
export function discreteLaplace(rate: number): number {
  const [numerator, denominator] = exactRatio(rate);
  for (;;) {
    // remainder + denominator·wholes is geometric, with ratio exp(−1/denominator).
    const remainder = below(denominator);
    if (!bernoulliExp(remainder, denominator)) continue;
    let wholes = 0n;
    while (bernoulliExp(1n, 1n)) wholes++;
    const size = (remainder + denominator * wholes) / numerator;
    const negative = below(2n) === 1n;
    // Or else 0 would be drawn under both signs.
    if (size > 0n || !negative) return Number(negative ? -size : size);
  }
}

/**
 * Whether a report of `size` of the symbols leaves out the true one. The odds of that are
 * exp(−epsilon) times those of a subset that is picked blindly.
 */
export function leavesOut(epsilon: number, symbols: number, size: number): boolean {
  while (below(BigInt(symbols)) >= size) {
    if (bernoulliExp(...exactRatio(epsilon))) return true;
  }
  return false;
}

/** True with probability exp(−numerator/denominator). */
function bernoulliExp(numerator: bigint, denominator: bigint): boolean {
  for (; numerator > denominator; numerator -= denominator) {
    if (!bernoulliExp(1n, 1n)) return false;
  }
  let trial = 1n;
  while (below(denominator * trial) < numerator) trial++;
  return trial % 2n === 1n;
}

/** A finite float is an integer over a power of two, and doubling it loses nothing. */
function exactRatio(value: number): [bigint, bigint] {
  let denominator = 1n;
  for (; !Number.isInteger(value); value *= 2) denominator *= 2n;
  return [BigInt(value), denominator];
}
