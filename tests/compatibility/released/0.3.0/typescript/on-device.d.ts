import type { ArmTable } from "./arm-tables.js";
import type { Privacy } from "./decision.js";
import { type Noise } from "./noise.js";
import type { Json } from "./values.js";
export interface Draw {
    decision_id: string;
    expires_at: string;
    objective: string;
    experiment: string;
    version: string;
    arms: string[];
    symbols: number;
    subsetSize: number;
    pair: number;
}
export declare function placesOf(context: object | undefined, { context: declared }: Privacy): Map<string, number>;
export declare function newDraw(experiment: string, table: ArmTable, places: Map<string, number>): Draw;
export declare function answerOf(draw: Draw, privacy: Privacy, table?: ArmTable): Json;
export declare function noiseOf(draw: Draw, privacy: Privacy): Noise;
