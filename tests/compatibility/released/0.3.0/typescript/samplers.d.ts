export declare function discreteLaplace(rate: number): number;
export declare function leavesOut(epsilon: number, symbols: number, size: number): boolean;
