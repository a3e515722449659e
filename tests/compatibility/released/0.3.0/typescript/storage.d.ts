export interface KeyValueStorage {
    readonly length: number;
    key(index: number): string | null;
    getItem(key: string): string | null;
    setItem(key: string, value: string): void;
    removeItem(key: string): void;
}
export declare class Shelf {
    constructor(storage?: KeyValueStorage);
    get(key: string): unknown;
    set(key: string, value: unknown): void;
    keys(start: string): string[];
}
export declare function visitorId(): string;
