// Types with which the compiler checks that today's SDK has kept what a release's docs show.

/** Compiles only where `Narrow` can be used as a `Wide`. */
export type Fits<Narrow extends Wide, Wide> = [Narrow, Wide];

/** Every field at every depth whose name is among `Shown`. */
export type Paths<T, Shown, At extends string = ""> = T extends string | number | boolean | Date
  ? never
  : At extends `${string}[][]` | `${string}.${string}.${string}.${string}.${string}.${string}.${string}`
  ? never // JSON nests without end
  : T extends (new (...given: infer Given) => infer Result) | ((...given: infer Given) => infer Result)
    ? Fields<Required<Given>, `${number}`, Shown, At> | Paths<Awaited<Result>, Shown, `${At}()`>
    : T extends readonly (infer Item)[]
      ? Paths<Item, Shown, `${At}[]`>
      : T extends object
        ? Fields<T, Extract<Exclude<keyof T, keyof Error>, Shown>, Shown, At>
        : never;

type Fields<T, Names, Shown, At extends string> = {
  [Name in keyof T & Names & string]: `${At}.${Name}` | Paths<T[Name], Shown, `${At}.${Name}`>;
}[keyof T & Names & string];
