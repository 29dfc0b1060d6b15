import { countBy, entryOf } from "../../collections";
import type { Actor, PodRule, SpreadRule } from "./rules";
import type { BoardSeats, Domain, Seat, Space } from "./space";

/** What keeps a pod off a seat. */
export type Obstacle = PodRule | "room";

/** The scheduler's view while some pods of a set run. */
export class Occupancy {
  readonly #space: Space;
  readonly #onSeat: Map<Seat, number>;
  readonly #inDomain = new Map<Domain, number>();
  readonly #spreadCounts = new Map<PodRule, [Domain, number][]>();

  constructor(space: Space, taken: readonly Seat[]) {
    this.#space = space;
    this.#onSeat = countBy(taken, (seat) => seat);
    for (const [{ domains }, pods] of this.#onSeat) {
      for (const domain of domains) this.#inDomain.set(domain, this.#load(domain) + pods);
    }
  }

  /** One seat for each way in which the next pod can differ: those in use, and one empty of each kind. */
  choices(only?: BoardSeats): Seat[] {
    const inUse = new Set<BoardSeats>();
    for (const seat of this.#onSeat.keys()) inUse.add(seat.board);
    const empty = this.#space.families.flatMap((family) => family.find((board) => !inUse.has(board)) ?? []);
    const choices: Seat[] = [];
    for (const board of only ? [only] : [...inUse, ...empty]) {
      for (const { seats } of board.kinds) {
        const free = seats.find((seat) => !this.#onSeat.has(seat));
        if (free) choices.push(free);
      }
    }
    return [...choices, ...this.#onSeat.keys()].filter((seat) => !only || seat.board === only);
  }

  /** @param amidCordons Whether any other nodes may be cordoned, in whichever way helps the pod onto this seat. */
  obstacle(seat: Seat, actor: Actor, amidCordons = false): Obstacle | undefined {
    if ((this.#onSeat.get(seat) ?? 0) >= seat.room) return "room";
    return seat.domains.find((domain) => !this.#allows(domain, seat, actor, amidCordons))?.rule;
  }

  #load(domain: Domain): number {
    return this.#inDomain.get(domain) ?? 0;
  }

  #allows(domain: Domain, seat: Seat, actor: Actor, amidCordons: boolean): boolean {
    const { rule } = domain;
    switch (rule.kind) {
      case "apart":
        return !rule.binds[actor] || this.#load(domain) === 0;
      case "together":
        return this.#onSeat.size === 0 ? rule.canBeFirst[actor] : this.#load(domain) > 0;
      case "spread": {
        if (!rule.countsRunning) return true;
        const lead =
          amidCordons && rule.skipsCordoned ? this.#leadAmidCordons(rule, domain, seat) : this.#lead(rule, domain);
        return lead + Number(rule.countsItself[actor]) <= rule.maxSkew;
      }
    }
  }

  /** The spread's domains that hold pods, fullest first. */
  #counts(rule: SpreadRule): [Domain, number][] {
    return entryOf(this.#spreadCounts, rule, () =>
      [...this.#inDomain].filter(([domain]) => domain.rule === rule).sort(([, a], [, b]) => b - a),
    );
  }

  /** How many more pods the domain holds than the emptiest. */
  #lead(rule: SpreadRule, domain: Domain): number {
    const counts = this.#counts(rule);
    const needed = Math.max(this.#space.domainsCounted.get(rule) ?? 0, rule.minDomains);
    return this.#load(domain) - (counts[needed - 1]?.[1] ?? 0);
  }

  /** Cordons hide the pods on the domain's other nodes, and all domains but the fullest that `minDomains` needs. */
  #leadAmidCordons(rule: SpreadRule, domain: Domain, seat: Seat): number {
    if (rule.minDomains <= 1) return 0;
    const others = this.#counts(rule).filter(([other]) => other !== domain);
    return Math.max((this.#onSeat.get(seat) ?? 0) - (others[rule.minDomains - 2]?.[1] ?? 0), 0);
  }
}
