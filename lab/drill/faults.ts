// Causes each kind of trouble in the lab, and puts it right.
import type { Lab } from "../lab";
import { partition } from "../partitions";
import type { Trial } from "./catalogue";

export interface Fault {
  /** For the timeline. */
  readonly story: readonly [begins: string, ends: string];
  readonly begin: () => Promise<void>;
  readonly end: () => Promise<void>;
  /** Set for trouble that passes by itself. An outage lasts until its outcome is clear. */
  readonly seconds?: number;
}

export function powerCut({ boards }: Lab, target: string): Fault {
  return {
    story: [`${target} loses power`, `${target} is switched on`],
    begin: () => boards.off(target),
    end: () => boards.on(target),
  };
}

export function withStoreOff({ garage }: Lab, { story, begin, end }: Fault): Fault {
  return {
    story: [`${story[0]}, with the backup store`, `${story[1]}, with the backup store`],
    begin: async () => void (await Promise.all([begin(), garage?.setPower(false)])),
    end: async () => void (await Promise.all([end(), garage?.setPower(true)])),
  };
}

function linkCut({ boards }: Lab, board: string): Fault {
  return {
    story: [`${board} is cut off`, `${board} is connected again`],
    begin: () => boards.cut(board),
    end: () => boards.heal(board),
  };
}

function apiOutage({ controlPlane }: Lab): Fault {
  return {
    story: ["the API server is killed", "the API server starts"],
    begin: () => controlPlane.stopApi(),
    end: () => controlPlane.startApi(),
  };
}

export function faultOf(lab: Lab, { event, target }: Trial): Fault {
  switch (event) {
    case "node-lost":
    case "board-lost":
      return powerCut(lab, target);
    case "board-cut-off":
      return linkCut(lab, target);
    case "brief-cut":
      return { ...linkCut(lab, target), seconds: 10 };
    case "api-restart":
      return { ...apiOutage(lab), seconds: 0 };
    case "api-outage":
      return { ...apiOutage(lab), seconds: 120 };
  }
}

/** A node that stays on through the trial, on the side of any cut that keeps the API. */
export function witnessOf({ boards }: Lab, { event, target }: Trial, alreadyOff?: string): string {
  const isCut = event === "board-cut-off" || event === "brief-cut";
  const lost = [alreadyOff, ...(isCut ? [] : [target])];
  const running = boards.nodes.filter(({ name, board }) => !lost.includes(name) && !lost.includes(board));
  const { switchOf } = partition(boards.nodes, new Set(), new Set(isCut ? [target] : []));
  // Where nothing is left, any node sees writes stop.
  const [witness] = [...running.filter(({ board }) => switchOf.get(board) === "main"), ...boards.nodes];
  return witness?.name ?? "";
}
