/**
 * The mechanisms. Each draws all the randomness of one report before the outcome is known, and its
 * guarantee holds only if no second result is ever released.
 */

import type { Privacy } from "./decision.js";
import { PrivacyError } from "./errors.js";
import { below, uniform } from "./random.js";
import { discreteLaplace, leavesOut } from "./samplers.js";
import type { Json } from "./values.js";

const LAPLACE_STEPS = 1024;
// Where in the range an outcome counts as lying, if it is no number.
const NOT_A_NUMBER = 0.5;

/** A noised outcome, or the whole body of a report whose context is private. */
export type Noised = number | Json;

/** Turns an outcome into what is sent. It never throws, whatever it is given. */
export type Noise = (outcome: unknown) => Noised;

/** Throws unless the server has named the very settings that the caller pinned. */
export function checkPrivacy(pinned: Privacy, named: Privacy | null | undefined): void {
  const text = (privacy?: Privacy | null) => {
    const { epsilon, low, high, mechanism, context } = privacy ?? {};
    const entries = Object.entries(context ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
    return JSON.stringify([epsilon, low, high, mechanism, entries]);
  };
  if (text(named) !== text(pinned)) {
    const terms = `${JSON.stringify(named)}, but this client is pinned to ${JSON.stringify(pinned)}`;
    throw new PrivacyError(`the server names the privacy ${terms}`, "privacy_mismatch");
  }
}

/**
 * Guarantee: for any two outcomes, the probabilities of a certain integer differ by a factor of at
 * most exp(epsilon).
 */
export function drawNoise(privacy: Privacy): Noise {
  if (privacy.mechanism === "one-bit") {
    const round = drawRounding(privacy, 1);
    const flipped = Number(leavesOut(privacy.epsilon, 2, 1));
    return (outcome) => round(outcome) ^ flipped;
  }
  const round = drawRounding(privacy, LAPLACE_STEPS);
  const offset = discreteLaplace(privacy.epsilon / LAPLACE_STEPS);
  return (outcome) => round(outcome) + offset;
}

/**
 * Gives a 0 or a 1 for each symbol, from the number of a cell and an arm, and an outcome.
 *
 * Guarantee: for any two cells, arms and outcomes, the probabilities of a certain subset differ by
 * a factor of at most exp(epsilon), whatever `symbols` and `size` are.
 */
export function drawSubsetNoise(privacy: Privacy, symbols: number, size: number) {
  const round = drawRounding(privacy, 1);
  const hasOwn = Number(!leavesOut(privacy.epsilon, symbols, size));
  let others = "";
  // Each of the others is taken with the probability of those still wanted among those still left.
  for (let left = symbols - 1, wanted = size - hasOwn; left > 0; left--) {
    const taken = Number(below(BigInt(left)) < wanted);
    others += String(taken);
    wanted -= taken;
  }
  return (pair: number, outcome: unknown) => {
    const own = 2 * pair + round(outcome);
    return others.slice(0, own) + String(hasOwn) + others.slice(own);
  };
}

/** Rounds an outcome, without bias, to one of the integers from 0 to `steps`. */
function drawRounding({ low, high }: Privacy, steps: number): (outcome: unknown) => number {
  const dither = uniform();
  return (outcome) => {
    const value = toNumber(outcome);
    const position = (Math.min(Math.max(value, low), high) - low) / (high - low);
    const scaled = steps * (Number.isNaN(value) ? NOT_A_NUMBER : position);
    return Math.floor(scaled) + Number(dither < scaled % 1);
  };
}

function toNumber(outcome: unknown): number {
  try {
    return Number(outcome ?? NaN);
  } catch {
    return NaN;
  }
}
