// Whether every pod of a set is sure to get a node.
import { entryOf } from "../../collections";
import { type Outcome, searchInstalls } from "./search";
import type { Space } from "./space";

export interface Fit {
  /** A way to leave a pod Pending, if there is one. */
  readonly stuck?: Outcome;
  /** Whether that is proved to happen in every case. */
  readonly neverFits: boolean;
  readonly exhaustive: boolean;
}

/** A lone spread always has an emptiest domain, so a pod fits for as long as every domain has a node with room. */
function cannotFill({ rules, families, domains, domainsCounted, pods }: Space): boolean {
  const hasRoom = families
    .flat()
    .every(({ kinds }) => kinds.every(({ seats }) => seats.every(({ room }) => room === pods)));
  const [rule] = rules;
  if (families.length === 0 || !hasRoom || rules.length > 1) return false;
  return (
    !rule ||
    (rule.kind === "spread" && domains.length === domainsCounted.get(rule) && domains.length >= rule.minDomains)
  );
}

const fits = new WeakMap<Space, Fit>();

export function fitOf(space: Space): Fit {
  return entryOf(fits, space, () => {
    if (cannotFill(space)) return { neverFits: false, exhaustive: true };
    const { outcomes, exhaustive } = searchInstalls(space);
    const stuck = outcomes.filter((outcome) => outcome.stuck).sort((a, b) => b.seats.length - a.seats.length);
    return { stuck: stuck[0], neverFits: exhaustive && stuck.length === outcomes.length, exhaustive };
  });
}
