/** Runs work just before Node.js would exit. */

interface Process {
  once?(event: "beforeExit", listener: () => void): unknown;
}

const waiting = new Set<() => void>();
let isListening = false;

/** The work runs once, however often it was registered. Outside Node.js it never runs. */
export function beforeExit(work: () => void): void {
  const { process } = globalThis as { process?: Process };
  if (!process?.once) return;
  waiting.add(work);
  if (isListening) return;
  isListening = true;
  process.once("beforeExit", () => {
    const due = [...waiting];
    waiting.clear();
    isListening = false;
    for (const one of due) one();
  });
}

export function cancelBeforeExit(work: () => void): void {
  waiting.delete(work);
}
