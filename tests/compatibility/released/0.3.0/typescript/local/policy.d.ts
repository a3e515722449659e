import { LongarmError } from "../errors.js";
import type { Json } from "../values.js";
import { type PolicyModel } from "./model.js";
export interface Published {
    format: number;
    id_prefix: string;
    salt: string;
    objective: "reward" | "loss";
    window_seconds: number;
    arms: string[];
    payloads: unknown[];
    inactive: number[];
    paused_on: string | null;
    holdout: {
        arm: string;
        share: number;
    } | null;
    floor: number;
    caps: number[] | null;
    model: PolicyModel;
}
export declare const notLocal: (message: string) => LongarmError;
export declare class Policy {
    readonly published: Published;
    readonly etag: string;
    readonly asUploaded: string;
    constructor(published: Published, etag?: string);
    candidates(offered: readonly string[] | undefined): number[];
    heldOutOn(places: number[], subject: string | undefined, uniform: () => number): number;
    probabilities(places: number[], context: Json | undefined): number[];
    drawFor(subject: string, now: number, places: number[], probabilities: number[]): number;
    payload(place: number): unknown;
}
