/**
 * What a client does about `act` requests that got no answer.
 *
 * The server may have recorded such a decision, and would credit the subject's purchases to an arm
 * that nobody saw. So the client withdraws the request in the background. A successful withdrawal
 * also shows that a server which had stopped answering is back.
 */

import type { Post } from "./batch.js";
import type { Connection } from "./connection.js";
import { UnavailableError } from "./errors.js";

const TIMEOUTS_IN_A_ROW = 3;
const MOST_UNSEEN = 1000;
const PAUSE_MS = 500;
// A refused withdrawal is retried, since its `act` request may still be on its way to the server.
const TRIES = 3;

interface UnansweredAct {
  experiment: string;
  request_id: string;
}

export class Outages {
  /** The requests to withdraw, by request id, with the number of tries that each has left. */
  readonly unseen = new Map<string, [UnansweredAct, number]>();
  readonly #connection: Connection;
  #timeouts = 0;
  #nextAt = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** `resent` means that the caller chose the request's id, and so may repeat the request. */
  async act(
    body: UnansweredAct,
    post: Post,
    hasFallback: boolean,
    resent: boolean,
  ): Promise<unknown> {
    const { experiment, request_id } = body;
    if (hasFallback && this.#timeouts >= TIMEOUTS_IN_A_ROW) {
      this.#withdrawSoon(); // an edge worker drops the timers of a request that has ended
      throw new UnavailableError(`${this.#connection.url} did not answer in time`, "timeout");
    }
    this.unseen.delete(request_id);
    try {
      const answer = await post(body);
      this.#timeouts = 0;
      return answer;
    } catch (error) {
      if (error instanceof UnavailableError && (hasFallback || !resent)) {
        this.#timeouts = error.code === "timeout" ? this.#timeouts + 1 : 0;
        if (this.unseen.size < MOST_UNSEEN) {
          this.unseen.set(request_id, [{ experiment, request_id }, TRIES]);
        }
        this.#withdrawSoon();
      }
      throw error;
    }
  }

  async withdraw(): Promise<void> {
    const due = [...this.unseen.values()];
    let answer: { results?: { error?: unknown }[] } | undefined;
    try {
      const requests = due.map(([request]) => request);
      answer = (await this.#connection.call("POST", "/withdraw", { requests })) as typeof answer;
    } catch (error) {
      // Any other error means a wrong key, and asking again would not help.
      if (error instanceof UnavailableError) throw error;
    }
    this.#timeouts = 0;
    due.forEach((one, place) => {
      if (!(--one[1] > 0 && answer?.results?.[place]?.error)) this.unseen.delete(one[0].request_id);
    });
  }

  #withdrawSoon(): void {
    if (!this.unseen.size || Date.now() < this.#nextAt) return;
    this.#nextAt = Date.now() + 0.9 * PAUSE_MS; // a timer may fire a little early
    const again = () => {
      this.#withdrawSoon();
    };
    const timer: unknown = setTimeout(() => void this.withdraw().then(again, again), PAUSE_MS);
    (timer as { unref?: () => void }).unref?.(); // Node.js may exit meanwhile
  }
}
