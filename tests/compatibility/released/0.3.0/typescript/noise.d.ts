import type { Privacy } from "./decision.js";
import type { Json } from "./values.js";
export type Noised = number | Json;
export type Noise = (outcome: unknown) => Noised;
export declare function checkPrivacy(pinned: Privacy, named: Privacy | null | undefined): void;
export declare function drawNoise(privacy: Privacy): Noise;
export declare function drawSubsetNoise(privacy: Privacy, symbols: number, size: number): (pair: number, outcome: unknown) => string;
