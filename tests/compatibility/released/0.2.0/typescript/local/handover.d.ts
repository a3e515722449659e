import type { KeyValueStorage } from "../storage.js";
import type { Deciding } from "./deciding.js";
import type { Link } from "./link.js";
import type { Outbox } from "./outbox.js";
export declare class Handover {
    private readonly link;
    private readonly outbox;
    private readonly deciding;
    constructor(storage: KeyValueStorage, url: string, link: Link, outbox: Outbox, deciding: Deciding);
    take(): void;
    leave(): void;
    update(isLast?: boolean): void;
}
