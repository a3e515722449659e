// Types with which the compiler checks that today's SDK has kept what a release declared.

/** Compiles only where `Narrow` can be used as a `Wide`. */
export type Fits<Narrow extends Wide, Wide> = [Narrow, Wide];

/** The compiler lets a method's parameters narrow, but not a function's. */
type Strict<T> = T extends (...given: infer Given) => infer Result ? (...given: Given) => Result : T;

/** A function as it is, or a class as a function that gives its members. */
export type Use<T> = T extends new (...given: infer Given) => infer Made
  ? (...given: Given) => { [Name in keyof Made]: Strict<Made[Name]> }
  : T;

/** Every field at every depth. A type still fits one that has lost an optional field. */
export type Paths<T, At extends string = ""> = T extends string | number | boolean | Date
  ? never
  : At extends `${string}[][]` | `${string}.${string}.${string}.${string}.${string}.${string}.${string}`
  ? never // JSON nests without end
  : T extends (new (...given: infer Given) => infer Result) | ((...given: infer Given) => infer Result)
    ? Fields<Required<Given>, `${number}`, At> | Paths<Awaited<Result>, `${At}()`>
    : T extends readonly (infer Item)[]
      ? Paths<Item, `${At}[]`>
      : T extends object
        ? Fields<T, Exclude<keyof T, keyof Error>, At>
        : never;

type Fields<T, Names, At extends string> = {
  [Name in keyof T & Names & string]: `${At}.${Name}` | Paths<T[Name], `${At}.${Name}`>;
}[keyof T & Names & string];
