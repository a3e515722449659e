/** The exports that a web page needs for local decisions. They are also built as one file. */

export { LongarmError, UnavailableError } from "../errors.js";
export { visitorId } from "../storage.js";
export { LocalClient } from "./client.js";
