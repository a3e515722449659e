/** A published policy, prepared once so that each decision is fast. */

import { LongarmError } from "../errors.js";
import type { Json } from "../values.js";
import { mix, sum, textHash, weights, type PolicyModel } from "./model.js";

/** The server's answer, as docs/reference/local-protocol.md defines it. */
export interface Published {
  format: number;
  id_prefix: string;
  salt: string;
  objective: "reward" | "loss";
  window_seconds: number;
  arms: string[];
  payloads: unknown[];
  inactive: number[];
  paused_on: string | null;
  holdout: { arm: string; share: number } | null;
  floor: number;
  caps: number[] | null;
  model: PolicyModel;
}

export const notLocal = (message: string) => new LongarmError(message, "not_local");

/** Arms are referred to by their place, which is their index in `arms`. */
export class Policy {
  readonly asUploaded: string;
  readonly #pausedOn: number;
  readonly #control: number;
  readonly #all: number[];
  readonly #withoutContext: number[];
  readonly #armHashes: number[];

  constructor(
    readonly published: Published,
    readonly etag = "",
  ) {
    const { format, arms, paused_on, holdout, model } = published;
    if (format > 1) throw notLocal("the policy has a later format than this SDK can read");
    this.asUploaded = JSON.stringify({ ...published, payloads: undefined });
    this.#pausedOn = arms.indexOf(paused_on ?? "");
    this.#control = this.#pausedOn < 0 ? arms.indexOf(holdout?.arm ?? "") : -1;
    this.#all = this.#pausedOn < 0 ? [...arms.keys()] : [this.#pausedOn];
    this.#armHashes = arms.map((arm) => textHash(published.salt, arm));
    this.#withoutContext = this.#fromWeights(model.shares, this.#all);
  }

  candidates(offered: readonly string[] | undefined): number[] {
    if (!offered) return this.#all;
    const { arms, inactive, salt } = this.published;
    for (const arm of offered as unknown[]) {
      if (typeof arm !== "string") {
        throw notLocal("arms: only the server can judge an arm's own features; give names");
      }
      if (!arms.includes(arm) && !inactive.includes(textHash(salt, arm))) {
        throw notLocal(`arms: ${JSON.stringify(arm)} is not one of the experiment's own`);
      }
    }
    if (!offered.length || new Set(offered).size < offered.length) {
      throw new LongarmError(
        "arms: it must be a list of names, each of them once",
        "invalid_request",
      );
    }
    const places = offered.map((arm) => arms.indexOf(arm)).filter((place) => place >= 0);
    if (!places.length) {
      throw new LongarmError("arms: every one of them is paused or retired", "no_active_arm");
    }
    if (this.#pausedOn < 0) return places;
    return places.includes(this.#pausedOn) ? this.#all : places.slice(0, 1);
  }

  /** The holdout's arm if this request is in that group, and otherwise −1. */
  heldOutOn(places: number[], subject: string | undefined, uniform: () => number): number {
    const { holdout, salt } = this.published;
    if (!holdout || !places.includes(this.#control)) return -1;
    const bucket = subject === undefined ? uniform() : textHash(salt, subject) / 2 ** 32;
    return bucket < holdout.share ? this.#control : -1;
  }

  /** The candidates' probabilities, for a request that is not in the holdout. */
  probabilities(places: number[], context: Json | undefined): number[] {
    const { model, salt } = this.published;
    if (places === this.#all && !model.trees.length) return this.#withoutContext;
    return this.#fromWeights(weights(model, salt, context), places);
  }

  /**
   * The index of the subject's arm among the candidates, which is the same in every process.
   *
   * Each arm gets an exponential waiting time from a hash, with the arm's probability as its rate,
   * and the shortest time wins. A change of the probabilities or of the candidates therefore moves
   * few subjects. The hash changes with every window, so that a subject's next decision is a fresh
   * draw.
   */
  drawFor(subject: string, now: number, places: number[], probabilities: number[]): number {
    const { salt, window_seconds } = this.published;
    const seed = textHash(salt, `${String(Math.floor(now / 1000 / window_seconds))} ${subject}`);
    const waits = places.map((place, at) => {
      const bits = mix(seed ^ (this.#armHashes[place] as number));
      return -Math.log((bits + 0.5) / 2 ** 32) / (probabilities[at] as number);
    });
    return waits.indexOf(Math.min(...waits));
  }

  /** A copy, so that a caller may change it. */
  payload(place: number): unknown {
    const found = this.published.payloads[place];
    return found && typeof found === "object" ? JSON.parse(JSON.stringify(found)) : found;
  }

  #fromWeights(allWeights: number[], places: number[]): number[] {
    const { floor, caps } = this.published;
    const own = (numbers: number[]) => places.map((place) => numbers[place] as number);
    const found = own(allWeights);
    const total = sum(found);
    const even = (total ? floor : 1) / places.length;
    const scale = total && (1 - floor) / total;
    const probabilities = found.map((weight) => even + weight * scale);
    return caps ? withinCaps(probabilities, own(caps)) : probabilities;
  }
}

function withinCaps(probabilities: number[], caps: number[]): number[] {
  const most = sum(caps);
  if (most <= 1) return caps.map((cap) => cap / most);
  const held = probabilities.map((probability, at) => Math.min(probability, caps[at] as number));
  const excess = sum(probabilities.map((probability, at) => probability - (held[at] as number)));
  const part = excess / (most - 1 + excess);
  return held.map((kept, at) => kept + ((caps[at] as number) - kept) * part);
}
