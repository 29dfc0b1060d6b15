import type { LabNode } from "./nodes";

/** `main` is the switch that the API and the workstation are on. */
export type Switch = "main" | "other";

export interface Partition {
  readonly hasQuorum: boolean;
  /** A board with no entry reaches nothing but itself. */
  readonly switchOf: ReadonlyMap<string, Switch>;
}

/**
 * Who reaches whom. The API is wherever the control plane's majority is, so cutting off the board that holds it takes
 * the API away from the others, which still reach each other.
 */
export function partition(
  nodes: readonly Pick<LabNode, "name" | "board" | "controlPlane">[],
  off: ReadonlySet<string>,
  cut: ReadonlySet<string>,
): Partition {
  const voters = nodes.filter((node) => node.controlPlane);
  const holdsMajority = (boards: readonly string[]): boolean =>
    voters.filter((node) => boards.includes(node.board) && !off.has(node.name)).length > voters.length / 2;
  const linked = [...new Set(nodes.map((node) => node.board))].filter((board) => !cut.has(board));
  const leader = [...cut].find((board) => holdsMajority([board]));
  const switchOf = new Map<string, Switch>(linked.map((board) => [board, leader ? "other" : "main"]));
  if (leader) switchOf.set(leader, "main");
  return { hasQuorum: voters.length === 0 || leader !== undefined || holdsMajority(linked), switchOf };
}
