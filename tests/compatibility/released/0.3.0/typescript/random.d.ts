export declare function below(limit: bigint): bigint;
export declare function uniform(): number;
export declare function newId(): string;
