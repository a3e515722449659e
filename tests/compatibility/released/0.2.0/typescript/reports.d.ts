import type { Connection } from "./connection.js";
import type { Shelf } from "./storage.js";
export interface Report {
    answer: unknown;
    noised?: number;
    due?: number;
    sealed?: boolean;
}
export declare class Reports {
    constructor(shelf: Shelf, connection: Connection);
    key(slot: string, decisionId: string): string;
    add(key: string, report: Report): boolean;
    openAnswer(slot: string): unknown;
    seal(key: string, noised: number): number;
    revise(key: string, noised: number): boolean;
    send(decisionId: string, noised: number): Promise<"accepted" | "duplicate">;
    deliver(): Promise<void>;
    close(): void;
}
