export declare function discreteLaplace(rate: number): number;
export declare function flip(epsilon: number): boolean;
