export * from "./page.js";
export { AdminClient } from "./admin-client.js";
export { LocalClient } from "./local/client.js";

export type { Feedback, Status, TrackStatus } from "./client.js";
export type { ClientOptions } from "./connection.js";
export type { ActOptions, Arm, Decision, DecisionOptions, Privacy } from "./decision.js";
export type { LocalOptions } from "./local/client.js";
export type { LocalActOptions } from "./local/deciding.js";
export type { PrivateActOptions, PrivateOptions } from "./private-client.js";
export type { KeyValueStorage } from "./storage.js";
export type * from "./types.js";
export type { Id, Json } from "./values.js";
