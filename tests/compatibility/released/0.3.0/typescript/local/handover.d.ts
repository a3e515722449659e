import type { KeyValueStorage } from "../storage.js";
import type { Decider } from "./deciding.js";
import type { ServerLink } from "./link.js";
import type { Outbox } from "./outbox.js";
export declare class Handover {
    private readonly link;
    private readonly outbox;
    private readonly deciding;
    constructor(storage: KeyValueStorage, url: string, link: ServerLink, outbox: Outbox, deciding: Decider);
    take(): void;
    leave(): void;
    update(isLast?: boolean): void;
}
