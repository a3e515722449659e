/** What a page needs to decide by itself. It is built as a file of its own. */

export { LongarmError, UnavailableError } from "../errors.js";
export { visitorId } from "../storage.js";
export { LocalClient } from "./client.js";
