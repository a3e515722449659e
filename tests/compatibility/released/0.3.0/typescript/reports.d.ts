import type { Connection } from "./connection.js";
import type { Noised } from "./noise.js";
import type { Shelf } from "./storage.js";
export interface Report {
    answer: unknown;
    noised?: Noised;
    due?: number;
    sealed?: boolean;
}
export declare class Reports {
    constructor(shelf: Shelf, connection: Connection);
    key(slot: string, decisionId: string): string;
    add(key: string, report: Report): boolean;
    openAnswer(slot: string): unknown;
    seal(key: string, noised: Noised): Noised;
    revise(key: string, noised: Noised): boolean;
    send(decisionId: string, noised: Noised): Promise<"accepted" | "duplicate">;
    deliver(): Promise<void>;
    close(): void;
}
