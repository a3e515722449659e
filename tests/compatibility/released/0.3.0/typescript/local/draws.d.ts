export declare function uniform(): number;
export declare function randomText(): string;
