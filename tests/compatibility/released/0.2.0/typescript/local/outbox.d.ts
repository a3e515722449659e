export interface Batch {
    experiment: string;
    policy?: string;
    decisions: string[];
    reports: string[];
    dropped?: {
        id: string;
        decisions: number;
    };
    size: number;
}
export declare function bodyOf({ experiment, dropped, policy, decisions, reports }: Batch): string;
export declare class Outbox {
    readonly batches: Set<Batch>;
    constructor(limit: number);
    get hasDrops(): boolean;
    get isEmpty(): boolean;
    addDecision(experiment: string, policy: string, item: string): boolean;
    addReport(experiment: string, item: string): void;
    adopt(batch: Batch): void;
    waiting(isLast?: boolean): Batch[];
    seal(batch: Batch): void;
    finish(batch: Batch, dropped: number): boolean;
}
