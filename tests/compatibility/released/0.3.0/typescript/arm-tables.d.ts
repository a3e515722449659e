import type { Connection } from "./connection.js";
import type { Privacy } from "./decision.js";
import type { Shelf } from "./storage.js";
export interface ArmTable {
    version: string;
    privacy: Privacy;
    keys: string[];
    objective: "reward" | "loss";
    window_seconds: number;
    arms: string[];
    payloads: unknown[];
    weights: number[][];
    subset_size: number;
}
export declare class ArmTables {
    private readonly connection;
    private readonly shelf;
    private readonly privacy;
    private readonly refreshMs;
    constructor(connection: Connection, shelf: Shelf, privacy: Privacy, refreshMs: number);
    get(experiment: string): Promise<ArmTable>;
    stored(experiment: string): ArmTable | undefined;
    close(): void;
}
