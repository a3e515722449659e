/** Makes local decisions, remembers each subject's, and queues them for upload. */

import type { Decision } from "../decision.js";
import { LongarmError } from "../errors.js";
import { asContext, asText, LARGEST_NUMBER, type Id, type Json } from "../values.js";
import { randomText, uniform } from "./draws.js";
import { sum } from "./model.js";
import type { Outbox } from "./outbox.js";
import type { Policy } from "./policy.js";

/** The suffix of the id of a decision that was not logged, because the outbox was full. */
export const DROPPED = "_";

const REMEMBERED_SUBJECTS = 25_000;
const LONGEST_ID = 256;

// These stand between the experiment and the subject in a key, and say which decision is meant. A
// subject keeps their own decision for its window. They get a stand-in while its arm cannot be
// served, or during a pause. Once they have had one, the decision served last is remembered too.
const OWN = "/";
const STAND_IN = "+";
const LAST = "=";

export interface LocalActOptions {
  context?: object;
  /** Some of the experiment's own arms. */
  arms?: readonly string[];
  subject?: Id;
  distribution?: boolean;
  /** The arm to play until the first policy has arrived. */
  fallback?: string;
}

export class Decider {
  /** Recent decisions by experiment and subject. When this map is full, it replaces `#older`. */
  ofSubject = new Map<string, Decision>();
  #older = new Map<string, Decision>();
  readonly #outbox: Outbox;

  constructor(outbox: Outbox) {
    this.#outbox = outbox;
  }

  act(experiment: string, policy: Policy, options: LocalActOptions, now: number): Decision {
    const places = policy.candidates(options.arms);
    const subject = checkedSubject(options.subject);
    if (!subject) return this.#decide(experiment, policy, places, options, subject, now);

    const { arms, paused_on } = policy.published;
    const placeOf = (decision: Decision) => arms.indexOf(decision.arm);
    let key = experiment + OWN + subject;
    let kept = this.#open(key, policy, now);
    const standsIn = kept ? !places.includes(placeOf(kept)) : paused_on !== null;
    if (standsIn) kept = this.#open((key = experiment + STAND_IN + subject), policy, now);
    let decision: Decision;
    if (kept && places.includes(placeOf(kept))) {
      decision = { ...kept, payload: policy.payload(placeOf(kept)) };
    } else {
      // The arms that lost the subject's first draw would be at a disadvantage against new arms, if
      // the same hashes were used again. So a stand-in for other candidates gets a fresh draw.
      const tag = standsIn && options.arms ? ` ${[...places].sort((a, b) => a - b).join(" ")}` : "";
      decision = this.#decide(experiment, policy, places, options, subject, now, tag);
      this.#remember(key, decision);
    }
    const last = experiment + LAST + subject;
    if (standsIn || this.#open(last, policy, now)) this.#remember(last, decision);
    return decision;
  }

  /** The open decision to which feedback by this subject belongs. */
  servedLast(
    experiment: string,
    policy: Policy,
    subject: string,
    now: number,
  ): Decision | undefined {
    return (
      this.#open(experiment + LAST + subject, policy, now) ??
      this.#open(experiment + OWN + subject, policy, now)
    );
  }

  /** `tag` is appended to the subject before hashing, to get an independent draw. */
  #decide(
    experiment: string,
    policy: Policy,
    places: number[],
    options: LocalActOptions,
    subject: string | undefined,
    now: number,
    tag = "",
  ): Decision {
    const { arms, id_prefix, window_seconds, objective } = policy.published;
    const context = options.context && asUploaded(options.context);
    const control = policy.heldOutOn(places, subject, uniform);
    const holdout = control >= 0;
    const probabilities = holdout
      ? places.map((place) => Number(place === control))
      : policy.probabilities(places, context);
    const index = subject
      ? policy.drawFor(subject + tag, now, places, probabilities)
      : drawn(probabilities);
    const place = places[index] as number;
    const [arm, probability] = [arms[place] as string, probabilities[index] as number];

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
      payload: policy.payload(place),
      probability,
      expiresAt: new Date(now + window_seconds * 1000),
      holdout,
      objective,
      privacy: null,
    };
    if (options.distribution) {
      const pairs = probabilities.map(
        (probability, at) => [arms[places[at] as number], probability] as [string, number],
      );
      decision = { ...decision, distribution: Object.fromEntries(pairs) };
    }
    return decision;
  }

  #open(key: string, policy: Policy, now: number): Decision | undefined {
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
function drawn(probabilities: number[]): number {
  const target = uniform() * sum(probabilities);
  let end = 0;
  return probabilities.findIndex((probability) => (end += probability) > target);
}

/** The context as the server will read it, since the server must compute the same probability. */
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
