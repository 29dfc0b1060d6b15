import { UnknownValueError } from "@pulumi/policy";

export interface Props {
  readonly known: Record<string, unknown>;
  /** The dotted paths of what was left out of `known`. A list that lost an item is named as a whole. */
  readonly unknown: readonly string[];
}

/**
 * Copies these keys out of a resource's properties. Reading a value that a preview does not know throws, and if that
 * reached the SDK it would abandon the rule and let the resource pass.
 */
export function readProps(props: Record<string, unknown>, keys: readonly string[]): Props {
  const unknown = new Set<string>();
  const entriesOf = (holder: object, names: readonly string[], path: readonly string[]): [string, unknown][] =>
    names.flatMap((name): [string, unknown][] => {
      try {
        const value: unknown = Reflect.get(holder, name);
        return value === undefined || value === null ? [] : [[name, copy(value, [...path, name])]];
      } catch (error) {
        if (!(error instanceof UnknownValueError)) throw error;
        unknown.add((Array.isArray(holder) ? path : [...path, name]).join("."));
        return [];
      }
    });
  const copy = (value: NonNullable<unknown>, path: readonly string[]): unknown => {
    if (typeof value !== "object") return value;
    const entries = entriesOf(value, Object.keys(value), path);
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  };
  const known = Object.fromEntries(entriesOf(props, keys, []));
  return { known, unknown: [...unknown] };
}
