import type { Json } from "../values.js";
type Path = (string | number)[];
interface Tree {
    features: number[];
    thresholds: number[];
    below: number[];
    otherwise: number[];
    leaves: number[][];
}
export interface PolicyModel {
    shares: number[];
    features: {
        path: Path;
        category: number | null;
    }[];
    trees: Tree[];
    power: number;
}
export declare function textHash(salt: string, text: string): number;
export declare function mix(bits: number): number;
export declare const sum: (numbers: readonly number[]) => number;
export declare function weights(model: PolicyModel, salt: string, context: Json | undefined): number[];
export {};
