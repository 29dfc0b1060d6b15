// Keeps track of which entries of a shared map are ours, so that letting go of one leaves what was there before.
import type { Labels } from "../kubernetes/objects";
import type { Changes } from "./documents";

export interface Claim {
  readonly value: string;
  /** What the key held when it was first claimed. The same as `value` if it was adopted. */
  readonly earlier?: string;
}

export type Claims = Readonly<Record<string, Claim>>;

export interface Settlement {
  readonly changes: Changes;
  /** The claims once the changes are made. */
  readonly claims: Claims;
  /** Keys that are let go and stay, as someone else set them. */
  readonly kept: readonly string[];
}

/** What turns `current` into a map with all of `wanted` and nothing else of ours. */
export function settle(current: Labels, wanted: Labels, claims: Claims): Settlement {
  const values = new Map(Object.entries(current));
  const held = new Map(Object.entries(claims));
  const changes: [string, string | null][] = [];
  const kept: string[] = [];
  for (const [key, { value, earlier }] of held) {
    if (Object.hasOwn(wanted, key) || !values.has(key)) continue;
    if (values.get(key) === value && earlier !== value) changes.push([key, earlier ?? null]);
    else kept.push(key);
  }
  const next = Object.entries(wanted).map(([key, value]): [string, Claim] => {
    if (values.get(key) !== value) changes.push([key, value]);
    const earlier = held.has(key) ? held.get(key)?.earlier : values.get(key);
    return [key, earlier === undefined ? { value } : { value, earlier }];
  });
  return { changes: Object.fromEntries(changes), claims: Object.fromEntries(next), kept };
}

/** The keys that `current` lacks or holds with another value. */
export function differing(current: Labels, wanted: Labels): string[] {
  return Object.keys(wanted).filter((key) => current[key] !== wanted[key]);
}

/** Claims on entries that count as ours from the start. */
export function claimsOn(values: Labels): Claims {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { value }]));
}

export function claimedValues(claims: Claims): Labels {
  return Object.fromEntries(Object.entries(claims).map(([key, { value }]) => [key, value]));
}

/** The key is then deleted when it is let go, whoever set it first. */
export function withoutEarlier(claims: Claims, key: string): Claims {
  const claim = claims[key];
  return claim ? { ...claims, [key]: { value: claim.value } } : claims;
}

export function isEmpty(...maps: readonly object[]): boolean {
  return maps.every((map) => Object.keys(map).length === 0);
}
