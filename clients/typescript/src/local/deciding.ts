/** Decisions, from the call to the outbox. */

import type { Decision } from "../decision.js";
import { LongarmError } from "../errors.js";
import { asContext, asText, LARGEST_NUMBER, type Id, type Json } from "../values.js";
import { randomText, uniform } from "./draws.js";
import { sum } from "./model.js";
import type { Outbox } from "./outbox.js";
import type { Policy } from "./policy.js";

/** It ends the id of a decision that was dropped. */
export const DROPPED = "_";

const REMEMBERED_SUBJECTS = 25_000;
const LONGEST_ID = 256;

export interface LocalActOptions {
  context?: object;
  /** Some of the experiment's own arms. */
  arms?: readonly string[];
  subject?: Id;
  distribution?: boolean;
  /** The arm to play until the first policy has arrived. */
  fallback?: string;
}

export class Deciding {
  /** By experiment and subject. When it is full it becomes the older one. */
  ofSubject = new Map<string, Decision>();
  #older = new Map<string, Decision>();
  readonly #outbox: Outbox;

  constructor(outbox: Outbox) {
    this.#outbox = outbox;
  }

  act(experiment: string, policy: Policy, options: LocalActOptions, now: number): Decision {
    const { arms, payloads, id_prefix, window_seconds, objective } = policy.published;
    const places = policy.candidates(options.arms);
    const subject = checkedSubject(options.subject);
    const kept = subject && this.openDecision(experiment, policy, subject, now);
    if (kept && places.includes(arms.indexOf(kept.arm))) return kept;

    const context = options.context && asUploaded(options.context);
    const control = policy.heldOutOn(places, subject, uniform);
    const holdout = control >= 0;
    const chances = holdout
      ? places.map((place) => Number(place === control))
      : policy.probabilities(places, context);
    const index = drawn(chances);
    const place = places[index] as number;
    const [arm, probability] = [arms[place] as string, chances[index] as number];

    const id = id_prefix + randomText();
    const item = JSON.stringify({
      decision_id: id,
      at: now,
      arm,
      probability,
      holdout,
      context,
      subject,
      arms: options.arms,
    });
    const isKept = this.#outbox.addDecision(experiment, policy.asUploaded, item);
    let decision: Decision = {
      arm,
      isFallback: false,
      decisionId: isKept ? id : id + DROPPED,
      payload: payloads[place],
      probability,
      expiresAt: new Date(now + window_seconds * 1000),
      holdout,
      objective,
      privacy: null,
    };
    if (options.distribution) {
      const pairs = chances.map(
        (chance, at) => [arms[places[at] as number], chance] as [string, number],
      );
      decision = { ...decision, distribution: Object.fromEntries(pairs) };
    }
    if (subject) this.#remember(`${experiment}/${subject}`, decision);
    return decision;
  }

  openDecision(
    experiment: string,
    policy: Policy,
    subject: string,
    now: number,
  ): Decision | undefined {
    const key = `${experiment}/${subject}`;
    const found = this.ofSubject.get(key) ?? this.#older.get(key);
    const isOpen = found?.expiresAt && now < found.expiresAt.getTime();
    return isOpen && found.decisionId?.startsWith(policy.published.id_prefix) ? found : undefined;
  }

  #remember(key: string, decision: Decision): void {
    if (this.ofSubject.size >= REMEMBERED_SUBJECTS) {
      this.#older = this.ofSubject;
      this.ofSubject = new Map();
    }
    this.ofSubject.set(key, decision);
  }
}

function checkedSubject(id: Id | undefined): string | undefined {
  const subject: unknown = asText(id) ?? undefined;
  if (subject === undefined || (typeof subject === "string" && subject.length <= LONGEST_ID)) {
    return subject;
  }
  const message = `subject: it must be an id of at most ${String(LONGEST_ID)} characters`;
  throw new LongarmError(message, "invalid_request");
}

/** Scaling by the rounded total means that an arm with probability 0 is never drawn. */
function drawn(chances: number[]): number {
  const target = uniform() * sum(chances);
  let end = 0;
  return chances.findIndex((chance) => (end += chance) > target);
}

/** The context as the server will read it, since it checks the probability. */
function asUploaded(context: object): Json {
  const isPlain = (value: unknown) =>
    typeof value === "number"
      ? Math.abs(value) <= LARGEST_NUMBER
      : typeof value === "string" || typeof value === "boolean";
  const isFlat =
    Object.getPrototypeOf(context) === Object.prototype && Object.values(context).every(isPlain);
  const found: unknown = isFlat ? context : asContext(context);
  if (typeof found === "object" && !Array.isArray(found)) return found as Json;
  throw new LongarmError("context: it must be an object of named values", "invalid_request");
}
