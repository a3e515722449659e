import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import type { Json, KeyValueStorage } from "../src/index.js";

export const PRIVACY = { epsilon: 1, low: 0, high: 1, mechanism: "laplace" } as const;

type Mishap = (response: ServerResponse) => void;

export const hangUp: Mishap = (response) => response.destroy();
export const stall: Mishap = () => undefined;

export function problem(status: number, code: string, headers = {}): Mishap {
  const body = JSON.stringify({ status, code, detail: `because ${code}` });
  return (response) => response.writeHead(status, headers).end(body);
}

/** A loopback server that records the bytes that it gets. Queued mishaps answer first. */
export async function wire(t: TestContext, answer: Json = {}) {
  t.mock.method(console, "warn", () => undefined);
  const seen: { path: string; body: string; at: number; key?: string; trace?: unknown }[] = [];
  const mishaps: Mishap[] = [];
  let decisions = 0;
  const reply = (path: string, request: Json): Json => {
    if (path.endsWith("/batch")) {
      const requests = request.requests as Json[];
      return { results: requests.map((each) => reply(path.replace("/batch", ""), each)) };
    }
    if (path.endsWith("/private-policy")) return answer;
    if (path !== "/act") return { status: "accepted" };
    if (request.experiment === "missing")
      return { error: { status: 404, code: "gone", detail: "" } };
    const expires_at = new Date(Date.now() + 60_000).toISOString();
    return { decision_id: `d${String(++decisions)}`, arm: "bold", expires_at, ...answer };
  };
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const path = request.url ?? "";
      if (path === "/withdraw") {
        response.end("{}"); // it comes in the background, and must not take a mishap
        return;
      }
      const { authorization: key, traceparent: trace } = request.headers;
      seen.push({ path, body, at: Date.now(), key, trace });
      const mishap = mishaps.shift();
      if (mishap) mishap(response);
      else response.end(JSON.stringify(reply(path, JSON.parse(body || "{}") as Json)));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close().closeAllConnections();
  });
  return {
    url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`,
    seen,
    mishaps,
    reports: () => seen.filter(({ path }) => path === "/feedback").map(({ body }) => body),
  };
}

export function memoryStorage(): KeyValueStorage {
  const items = new Map<string, string>();
  return {
    get length() {
      return items.size;
    },
    key: (index) => [...items.keys()][index] ?? null,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

export async function until(condition: () => boolean): Promise<void> {
  for (let tries = 0; !condition(); tries++) {
    if (tries === 1000) throw new Error("it never happened");
    await sleep(20);
  }
}
