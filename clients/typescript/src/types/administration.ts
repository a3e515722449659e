/** Jobs, imports, the record of changes, and keys. */

export type ExportFormat = "jsonl" | "csv" | "dsjson";
export type Role = "admin" | "reader" | "editor" | "server" | "client";

export interface Job {
  id: number;
  summary: string;
  status: "queued" | "running" | "done" | "failed";
  done: number;
  total: number;
  error: string | null;
  created_at: string;
}

export interface StartedImport {
  id: number;
  /** Set where this file was sent before and is still being learned: only wait for the job. */
  job: Job | null;
}

export interface ImportedRow {
  row: number;
  arm: string;
  outcome: number;
  probability?: number | null;
  context?: object | null;
}

export interface Erased {
  decisions: number;
}

export interface Change {
  id: number;
  at: string;
  summary: string;
  key: string | null;
  key_note: string | null;
  setting: string | null;
  before: unknown;
  after: unknown;
}

export interface Key {
  id: string;
  role: Role;
  experiments: string[] | null;
  note: string | null;
  created_at: string;
}

export interface NewKey extends Key {
  key: string;
}
