import { Client, experimentPath, queryOf } from "./client.js";
import { Connection, type ClientOptions } from "./connection.js";
import { LongarmError } from "./errors.js";
import type {
  Change,
  ChangedExperiment,
  Erased,
  Experiment,
  ExportFormat,
  History,
  ImportedRow,
  Job,
  Key,
  LearnerSettings,
  NewKey,
  Role,
  SettingsPatch,
  StartedImport,
} from "./types.js";
import { asText, type Id } from "./values.js";

const POLL_MS = 100;

interface MayForget {
  /** Go on even if retention has deleted outcomes, which the learner will then lose. */
  forget?: boolean;
}

/** A `Client` with the rest of the API. It is a separate class so that pages need not load it. */
export class AdminClient extends Client {
  readonly #connection: Connection;

  constructor(url: string, options: ClientOptions = {}) {
    super(url, options);
    this.#connection = new Connection(url, options);
  }

  /** Get an experiment's current settings. */
  async getExperiment(name: string): Promise<Experiment> {
    return (await this.#call("GET", name, "")) as Experiment;
  }

  /** Get every experiment. This fetches as many pages as it needs. */
  async listExperiments(): Promise<Experiment[]> {
    const all: Experiment[] = [];
    for (let query = ""; ;) {
      const page = (await this.request("GET", `/experiments${query}`)) as {
        experiments: Experiment[];
        next: string | null;
      };
      all.push(...page.experiments);
      if (page.next === null) return all;
      query = `?after=${page.next}`;
    }
  }

  /**
   * Change the given settings. A new learner or new segments take effect when the `job` is done.
   */
  async updateExperiment(name: string, changes: SettingsPatch): Promise<ChangedExperiment> {
    return (await this.#call("PATCH", name, "", changes)) as ChangedExperiment;
  }

  /** Discard all that an experiment has learned, and keep its settings. */
  async resetExperiment(name: string): Promise<void> {
    await this.#call("POST", name, "/reset");
  }

  /** Delete an experiment and its decisions. */
  async deleteExperiment(name: string): Promise<void> {
    await this.#call("DELETE", name, "");
  }

  /** Get an experiment's traffic and outcomes over time, ready to chart. */
  async history(name: string): Promise<History> {
    return (await this.#call("GET", name, "/history")) as History;
  }

  /** Get every recorded change to an experiment, the newest first. */
  async listChanges(name: string): Promise<Change[]> {
    const all: Change[] = [];
    for (let query = ""; ;) {
      const { changes } = (await this.#call("GET", name, `/changes${query}`)) as {
        changes: Change[];
      };
      const oldest = changes.at(-1);
      if (!oldest) return all;
      all.push(...changes);
      query = `?before=${String(oldest.id)}`;
    }
  }

  /** Stream an experiment's log, the oldest decision first. The timeout covers only the start. */
  async export(
    name: string,
    options: { format?: ExportFormat; since?: Date | string; until?: Date | string } = {},
  ): Promise<Response> {
    const path = `${experimentPath(name)}/decisions${queryOf(options)}`;
    return (await this.#connection.call("GET", path, undefined, { as: "stream" })) as Response;
  }

  /**
   * Start a job that estimates from the log what each arm, each of the `learners` and each of the
   * `choices` would have earned. A choice is a key of the context that holds the arm which a rule
   * of yours chose.
   */
  async evaluate(
    name: string,
    scored: { learners?: readonly LearnerSettings[]; choices?: readonly string[] } = {},
  ): Promise<Job> {
    return (await this.#call("POST", name, "/evaluations", scored)) as Job;
  }

  /** Start a job that trains the experiment's learner anew from the log. */
  async rebuild(name: string, options: MayForget = {}): Promise<Job> {
    return (await this.#call("POST", name, "/rebuild", options)) as Job;
  }

  /**
   * Start a job that takes a period, or the listed decisions, out of the learner and the report.
   */
  async void(
    name: string,
    which: ({ start: Date | string; end: Date | string } | { decision_ids: readonly string[] }) &
      MayForget,
  ): Promise<Job> {
    return (await this.#call("POST", name, "/void", which)) as Job;
  }

  /** Remove a subject's id, contexts and request ids from an experiment's log. */
  async erase(name: string, { subject }: { subject: Id }): Promise<Erased> {
    return (await this.#call("POST", name, "/erase", { subject: asText(subject) })) as Erased;
  }

  /** Begin to import a file of history. The same `digest` is never imported twice. */
  async startImport(name: string, file: { digest: string }): Promise<StartedImport> {
    return (await this.#call("POST", name, "/imports", file)) as StartedImport;
  }

  /** Send up to 10,000 rows of an import, in at most 1 MiB. */
  async addImportRows(name: string, importId: number, rows: readonly ImportedRow[]): Promise<void> {
    await this.#call("POST", name, `/imports/${String(importId)}/rows`, { rows });
  }

  /** Start a job that learns from an import. It is refused unless all `rows` have arrived. */
  async finishImport(
    name: string,
    importId: number,
    sent: { rows: number } & MayForget,
  ): Promise<Job> {
    return (await this.#call("POST", name, `/imports/${String(importId)}/finish`, sent)) as Job;
  }

  /** Get the progress of a rebuild, void, import, change of learner or evaluation. */
  async getJob(name: string, jobId: number): Promise<Job> {
    return (await this.#call("GET", name, `/jobs/${String(jobId)}`)) as Job;
  }

  /** Wait until a job is done, and throw an error if it fails. */
  async waitForJob(
    name: string,
    job: Job,
    { progress }: { progress?: (done: number, total: number) => void } = {},
  ): Promise<Job> {
    while (job.status === "queued" || job.status === "running") {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await this.getJob(name, job.id);
      if (job.total) progress?.(job.done, job.total);
    }
    if (job.error)
      throw new LongarmError(`the job failed, and changed nothing: ${job.error}`, "job_failed");
    return job;
  }

  /**
   * Create a key for all experiments, or only for these. Its secret is never shown again. With
   * `local`, a client key may also read policies and upload local decisions.
   */
  async createKey(
    role: Role,
    options: { experiments?: readonly string[]; note?: string; local?: boolean } = {},
  ): Promise<NewKey> {
    return (await this.request("POST", "/keys", { role, ...options })) as NewKey;
  }

  /** Get all keys, without their secrets. */
  async listKeys(): Promise<Key[]> {
    return ((await this.request("GET", "/keys")) as { keys: Key[] }).keys;
  }

  /** Revoke a key. Every replica refuses it within 2 seconds. */
  async revokeKey(keyId: string): Promise<void> {
    await this.request("DELETE", `/keys/${encodeURIComponent(keyId)}`);
  }

  #call(method: string, name: string, route: string, json?: unknown): Promise<unknown> {
    return this.request(method, experimentPath(name) + route, json);
  }
}
