export interface UploadBatch {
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
export declare function bodyOf({ experiment, dropped, policy, decisions, reports }: UploadBatch): string;
export declare class Outbox {
    readonly batches: Set<UploadBatch>;
    constructor(limit: number);
    get hasDrops(): boolean;
    get isEmpty(): boolean;
    addDecision(experiment: string, policy: string, item: string): boolean;
    addReport(experiment: string, item: string): void;
    adopt(batch: UploadBatch): void;
    waiting(isLast?: boolean): UploadBatch[];
    seal(batch: UploadBatch): void;
    finish(batch: UploadBatch, dropped: number): boolean;
}
