/** Prints reports for the statistical tests in tests/typescript, which both SDKs must pass. */

import type { Privacy } from "../src/index.js";
import { drawNoise, drawSubsetNoise } from "../src/noise.js";

type Job = Privacy & Record<"outcome" | "count" | "symbols" | "size" | "pair", number>;

const job = JSON.parse(process.argv[2] ?? "") as Job;
const draw = () =>
  job.mechanism === "subset-selection"
    ? drawSubsetNoise(job, job.symbols, job.size)(job.pair, job.outcome)
    : drawNoise(job)(job.outcome);
console.log(JSON.stringify(Array.from({ length: job.count }, draw)));
