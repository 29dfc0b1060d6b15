// How many pods of a set a failure can take, over all its layouts.
import { countBy, entryOf, groupBy } from "../../collections";
import type { Layouts } from "../layouts/proof";
import type { BoardSeats, Seat } from "../layouts/space";
import type { Failure } from "./failures";

export interface BoardToll {
  readonly pods: number;
  readonly lost: number;
}

/** What a failure takes in one layout. */
export interface Toll {
  /** The board of the primary, which is among the lost if any pod there is. */
  readonly own: BoardToll;
  readonly others: readonly BoardToll[];
}

type Shape = ReadonlyMap<BoardSeats, readonly Seat[]>;

function mostOnOneNode(seats: readonly Seat[], kind: number | undefined): number {
  return Math.max(
    0,
    ...countBy(
      seats.filter((seat) => seat.kind === kind),
      (seat) => seat,
    ).values(),
  );
}

export class Tolls {
  /** The boards that hold a pod in some layout. */
  readonly boards: readonly BoardSeats[];
  readonly #layouts: Layouts;
  readonly #shapes: readonly Shape[];
  readonly #boardNamed = new Map<string, BoardSeats>();
  readonly #kindOf = new Map<string, number>();
  readonly #known = new Map<string, Toll[]>();

  constructor(layouts: Layouts) {
    this.#layouts = layouts;
    this.#shapes = layouts.outcomes.map(({ seats }) => groupBy(seats, (seat) => seat.board));
    for (const board of layouts.space.families.flat()) {
      this.#boardNamed.set(board.name, board);
      for (const [kind, { nodes }] of board.kinds.entries()) for (const node of nodes) this.#kindOf.set(node, kind);
    }
    const inUse = new Set(this.#shapes.flatMap((shape) => [...shape.keys()].map(({ family }) => family)));
    this.boards = [...this.#boardNamed.values()].filter(({ family }) => inUse.has(family));
  }

  /** Equal for two nodes of one board whose loss takes the same. */
  kindOf({ silences, target }: Failure): number | undefined {
    return silences === "node" ? this.#kindOf.get(target) : undefined;
  }

  /** The distinct tolls of the layouts in which the primary can be on this board. */
  of(failure: Failure, primaryOn: BoardSeats): readonly Toll[] {
    const target = this.#boardNamed.get(failure.board);
    const key = `${failure.silences} ${target?.family} ${this.kindOf(failure)} ${primaryOn.family} ${target === primaryOn}`;
    return entryOf(this.#known, key, () => {
      const tolls = this.#shapes.flatMap((shape) =>
        [...shape.keys()]
          .filter((own) => own.family === primaryOn.family)
          .flatMap((own) =>
            (target === primaryOn ? [own] : this.#likeTarget(shape, own, target)).map((hit) =>
              this.#toll(shape, own, hit, failure),
            ),
          ),
      );
      return [...new Map(tolls.map((toll) => [JSON.stringify(toll), toll])).values()];
    });
  }

  /** Whether some layout has every pod inside what falls silent. */
  canTakeAll(failure: Failure): boolean {
    const isSilenced = ({ name }: BoardSeats): boolean =>
      (name === failure.board) !== (failure.silences === "other-boards");
    return this.boards
      .filter(isSilenced)
      .some((board) =>
        this.of(failure, board).some(({ own, others }) => [own, ...others].every(({ pods, lost }) => lost === pods)),
      );
  }

  /** The boards of a layout that the target can be swapped for. Undefined stands for one without pods. */
  #likeTarget(shape: Shape, own: BoardSeats, target: BoardSeats | undefined): (BoardSeats | undefined)[] {
    if (!target) return [undefined];
    const holding = [...shape.keys()].filter(({ family }) => family === target.family);
    const hasEmpty = holding.length < (this.#layouts.space.families[target.family]?.length ?? 0);
    return [...holding.filter((board) => board !== own), ...(hasEmpty ? [undefined] : [])];
  }

  #toll(shape: Shape, own: BoardSeats, hit: BoardSeats | undefined, failure: Failure): Toll {
    const tollOn = (board: BoardSeats): BoardToll => {
      const seats = shape.get(board) ?? [];
      if (failure.silences === "node")
        return { pods: seats.length, lost: board === hit ? mostOnOneNode(seats, this.kindOf(failure)) : 0 };
      return { pods: seats.length, lost: (board === hit) === (failure.silences === "board") ? seats.length : 0 };
    };
    const others = [...shape.keys()].filter((board) => board !== own).map(tollOn);
    return { own: tollOn(own), others: others.sort((a, b) => a.pods - b.pods || a.lost - b.lost) };
  }
}

const known = new WeakMap<Layouts, Tolls>();

export function tollsOf(layouts: Layouts): Tolls {
  return entryOf(known, layouts, () => new Tolls(layouts));
}
