/**
 * The exports that a web page needs. They are also built as one file, for use without a bundler.
 */

export { Client } from "./client.js";
export { LongarmError, PrivacyError, UnavailableError } from "./errors.js";
export { PrivateClient } from "./private-client.js";
export { visitorId } from "./storage.js";
