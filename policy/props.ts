import { UnknownValueError } from "@pulumi/policy";

/** Stands in a list for an item that is not known, so that the others keep their places. */
export const UNKNOWN_TEXT = "[unknown]";

export interface Props {
  readonly known: Record<string, unknown>;
  /** The dotted paths of what was left out of `known`. */
  readonly unknown: readonly string[];
}

/**
 * Copies these keys out of a resource's properties. Reading a value that a preview does not know throws, and if that
 * reached the SDK it would abandon the rule and let the resource pass.
 */
export function readProps(props: Record<string, unknown>, keys: readonly string[]): Props {
  const unknown: string[] = [];
  const read = (holder: object, key: string, path: string): unknown => {
    try {
      return copy(Reflect.get(holder, key), path);
    } catch (error) {
      if (!(error instanceof UnknownValueError)) throw error;
      unknown.push(path);
      return Array.isArray(holder) ? UNKNOWN_TEXT : undefined;
    }
  };
  const pick = (holder: object, names: readonly string[], prefix: string): Record<string, unknown> => {
    const entries = names.map((name) => [name, read(holder, name, prefix + name)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined && value !== null));
  };
  const copy = (value: unknown, path: string): unknown => {
    if (typeof value !== "object" || value === null) return value;
    const names = Object.keys(value);
    return Array.isArray(value)
      ? names.map((index) => read(value, index, `${path}.${index}`))
      : pick(value, names, `${path}.`);
  };
  return { known: pick(props, keys, ""), unknown };
}
