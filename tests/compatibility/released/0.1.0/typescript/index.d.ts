export { Client, type ActOptions, type Feedback, type Json } from "./client.js";
export type { ClientOptions } from "./connection.js";
export type { Arm, Decision, DecisionOptions, Privacy } from "./decision.js";
export { LongarmError, PrivacyError, UnavailableError } from "./errors.js";
export { PrivateClient, type PrivateActOptions, type PrivateOptions } from "./private-client.js";
export { visitorId, type KeyValueStorage } from "./storage.js";
