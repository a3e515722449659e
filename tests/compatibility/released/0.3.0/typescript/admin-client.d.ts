import { Client } from "./client.js";
import { type ClientOptions } from "./connection.js";
import type { Change, ChangedExperiment, Erased, Experiment, ExportFormat, History, ImportedRow, Job, Key, LearnerSettings, NewKey, Role, SettingsPatch, StartedImport } from "./types.js";
import { type Id } from "./values.js";
interface MayForget {
    forget?: boolean;
}
export declare class AdminClient extends Client {
    constructor(url: string, options?: ClientOptions);
    getExperiment(name: string): Promise<Experiment>;
    listExperiments(): Promise<Experiment[]>;
    updateExperiment(name: string, changes: SettingsPatch): Promise<ChangedExperiment>;
    resetExperiment(name: string): Promise<void>;
    deleteExperiment(name: string): Promise<void>;
    history(name: string): Promise<History>;
    listChanges(name: string): Promise<Change[]>;
    export(name: string, options?: {
        format?: ExportFormat;
        since?: Date | string;
        until?: Date | string;
    }): Promise<Response>;
    evaluate(name: string, scored?: {
        learners?: readonly LearnerSettings[];
        choices?: readonly string[];
    }): Promise<Job>;
    rebuild(name: string, options?: MayForget): Promise<Job>;
    void(name: string, which: ({
        start: Date | string;
        end: Date | string;
    } | {
        decision_ids: readonly string[];
    }) & MayForget): Promise<Job>;
    erase(name: string, { subject }: {
        subject: Id;
    }): Promise<Erased>;
    startImport(name: string, file: {
        digest: string;
    }): Promise<StartedImport>;
    addImportRows(name: string, importId: number, rows: readonly ImportedRow[]): Promise<void>;
    finishImport(name: string, importId: number, sent: {
        rows: number;
    } & MayForget): Promise<Job>;
    getJob(name: string, jobId: number): Promise<Job>;
    waitForJob(name: string, job: Job, { progress }?: {
        progress?: (done: number, total: number) => void;
    }): Promise<Job>;
    createKey(role: Role, options?: {
        experiments?: readonly string[];
        note?: string;
        local?: boolean;
    }): Promise<NewKey>;
    listKeys(): Promise<Key[]>;
    revokeKey(keyId: string): Promise<void>;
}
export {};
