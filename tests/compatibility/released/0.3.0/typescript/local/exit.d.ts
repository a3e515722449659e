export declare function beforeExit(work: () => void): void;
export declare function cancelBeforeExit(work: () => void): void;
