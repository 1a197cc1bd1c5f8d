/**
 * What a spec value is. It is a string property and not a class or a private symbol, so that a value made by one copy
 * of the package is recognised by another.
 */
export interface Branded<Brand extends string> {
  readonly $tempodag: Brand;
}

export function brandOf(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  return (value as Partial<Branded<string>>).$tempodag;
}

/** Makes the type guard for one kind of spec value. */
export function guard<Value extends Branded<string>>(brand: Value['$tempodag']): (value: unknown) => value is Value {
  return (value): value is Value => brandOf(value) === brand;
}
