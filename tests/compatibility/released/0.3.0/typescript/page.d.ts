export { Client } from "./client.js";
export { LongarmError, PrivacyError, UnavailableError } from "./errors.js";
export { PrivateClient } from "./private-client.js";
export { visitorId } from "./storage.js";
