/** Secure randomness that is fast enough for every decision. */

const POOL_BYTES = 4096;
const ID_LENGTH = 24;

let words = new Uint32Array(0);
let unusedWords = 0;
let letters = "";
let usedLetters = 0;

/** A uniform number in [0, 1). */
export function uniform(): number {
  if (!unusedWords) {
    words = crypto.getRandomValues(new Uint32Array(POOL_BYTES / 4));
    unusedWords = words.length;
  }
  const [high, low] = [words[--unusedWords] as number, words[--unusedWords] as number];
  return (high * 2 ** 21 + (low >>> 11)) / 2 ** 53;
}

/** 24 random letters from A to P and a to p, which makes 120 bits. */
export function randomText(): string {
  if (usedLetters + ID_LENGTH > letters.length) {
    const bytes = crypto.getRandomValues(new Uint8Array(POOL_BYTES));
    letters = new TextDecoder().decode(bytes.map((byte) => 65 + (byte & 0b101111)));
    usedLetters = 0;
  }
  return letters.slice(usedLetters, (usedLetters += ID_LENGTH));
}
