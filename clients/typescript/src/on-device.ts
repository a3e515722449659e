/** Deciding on the device, so that no request holds the context, the arm or the subject. */

import type { ArmTable } from "./arm-tables.js";
import type { Privacy } from "./decision.js";
import { LongarmError } from "./errors.js";
import { drawSubsetNoise, type Noise } from "./noise.js";
import { below, newId } from "./random.js";
import type { Json } from "./values.js";

// Added to a stored number, so that its length, and so whether it fits, cannot depend on its value.
const PADDING = 1e6;

/** A decision that the device has made. The storage keeps it in place of the server's answer. */
export interface Draw {
  decision_id: string;
  expires_at: string;
  objective: string;
  experiment: string;
  version: string;
  arms: string[];
  symbols: number;
  subsetSize: number;
  /** The number of the cell and the arm, padded. */
  pair: number;
}

/** By key, the place of its value among the declared ones. An error never quotes a value. */
export function placesOf(context: object = {}, { context: declared = {} }: Privacy) {
  const given = new Map<string, unknown>(Object.entries(context));
  const allowed = new Map(Object.entries(declared));
  const places = new Map<string, number>();
  for (const key of new Set([...allowed.keys(), ...given.keys()])) {
    const place = allowed.get(key)?.findIndex((value) => value === (given.get(key) ?? null)) ?? -1;
    if (place < 0) {
      const message = `context: "${key}" is missing or not as declared, so nothing was sent`;
      throw new LongarmError(message, "invalid_request");
    }
    places.set(key, place);
  }
  return places;
}

export function newDraw(experiment: string, table: ArmTable, places: Map<string, number>): Draw {
  const { version, arms, objective, weights, privacy } = table;
  const count = (key: string) => privacy.context?.[key]?.length as number;
  const cell = table.keys.reduce((sum, key) => sum * count(key) + (places.get(key) as number), 0);
  const row = weights[cell] as number[];
  let left = Number(below(BigInt(total(row))));
  const place = row.findIndex((weight) => (left -= weight) < 0);
  return {
    decision_id: `private-${newId()}`,
    expires_at: new Date(Date.now() + table.window_seconds * 1000).toISOString(),
    objective,
    experiment,
    version,
    arms,
    symbols: 2 * weights.length * arms.length,
    subsetSize: table.subset_size,
    pair: PADDING + cell * arms.length + place,
  };
}

/** The draw as an answer of `/act`, with the payload and the probability of the latest table. */
export function answerOf(draw: Draw, privacy: Privacy, table?: ArmTable): Json {
  const pair = draw.pair - PADDING;
  const arm = draw.arms[pair % draw.arms.length] as string;
  const row = table?.weights[Math.floor(pair / draw.arms.length)];
  if (!table || !row) return { ...draw, arm, privacy };
  // While their own arm is paused, a subject sees another and keeps their one report. A new
  // decision would tell the server which arm they had had.
  const shown = table.arms.includes(arm) ? table.arms.indexOf(arm) : row.indexOf(Math.max(...row));
  // All are copied, so that the time that this takes does not depend on the arm.
  const payload = (JSON.parse(JSON.stringify(table.payloads)) as unknown[])[shown];
  const probability = (row[shown] as number) / total(row);
  return { ...draw, arm: table.arms[shown], privacy, payload, probability };
}

/** Turns an outcome into the body of the draw's one report. */
export function noiseOf(draw: Draw, privacy: Privacy): Noise {
  const { experiment, decision_id: id, version } = draw;
  const noise = drawSubsetNoise(privacy, draw.symbols, draw.subsetSize);
  return (outcome) => {
    return { experiment, report_id: id, version, symbols: noise(draw.pair - PADDING, outcome) };
  };
}

function total(weights: number[]): number {
  return weights.reduce((sum, weight) => sum + weight);
}
