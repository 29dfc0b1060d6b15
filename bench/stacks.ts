export const BOARD_LABEL = "topology.bench/board";

export interface Size {
  readonly boards: number;
  readonly nodesPerBoard: number;
}

export function nodeName(board: number, index: number): string {
  return `rack${board}-node${index}`;
}

/** A stack file whose control plane has a node on each of the first three boards. */
export function stackFile({ boards, nodesPerBoard }: Size, clusters: Readonly<Record<string, unknown>>): unknown {
  const entries = Array.from({ length: boards }, (_, board) => [
    `rack${board}`,
    { nodes: Array.from({ length: nodesPerBoard }, (_, index) => nodeName(board, index)) },
  ]);
  const topology = {
    label: BOARD_LABEL,
    boards: Object.fromEntries(entries),
    controlPlane: [0, 1, 2].map((board) => nodeName(board, 0)),
    scheduleOnControlPlane: true,
  };
  return { config: { "boardwise:topology": topology, "boardwise:clusters": clusters } };
}
