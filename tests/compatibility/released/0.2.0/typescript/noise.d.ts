import type { Privacy } from "./decision.js";
export type Noise = (outcome: unknown) => number;
export declare function drawNoise({ epsilon, low, high, mechanism }: Privacy): Noise;
