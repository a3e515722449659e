import { Client } from "./client.js";
import { type ClientOptions } from "./connection.js";
import type { Change, Erased, ExportFormat, ImportedRow, Job } from "./types/administration.js";
import type { Key, NewKey, Role, StartedImport } from "./types/administration.js";
import type { History } from "./types/reports.js";
import type { ChangedExperiment, Experiment, LearnerSettings } from "./types/settings.js";
import type { SettingsPatch } from "./types/settings.js";
import { type Id } from "./values.js";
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
    rebuild(name: string): Promise<Job>;
    void(name: string, span: {
        start: Date | string;
        end: Date | string;
    }): Promise<Job>;
    erase(name: string, { subject }: {
        subject: Id;
    }): Promise<Erased>;
    startImport(name: string, file: {
        digest: string;
    }): Promise<StartedImport>;
    addImportRows(name: string, importId: number, rows: readonly ImportedRow[]): Promise<void>;
    finishImport(name: string, importId: number, sent: {
        rows: number;
    }): Promise<Job>;
    getJob(name: string, jobId: number): Promise<Job>;
    waitForJob(name: string, job: Job, { progress }?: {
        progress?: (done: number, total: number) => void;
    }): Promise<Job>;
    createKey(role: Role, options?: {
        experiments?: readonly string[];
        note?: string;
    }): Promise<NewKey>;
    listKeys(): Promise<Key[]>;
    revokeKey(keyId: string): Promise<void>;
}
