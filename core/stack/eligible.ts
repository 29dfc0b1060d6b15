// Which of the declared nodes a placement leaves, to size the board rules. The proofs come later and are exact.
import type { Node } from "kubernetes-types/core/v1";
import { entryOf } from "../collections";
import type { Topology } from "../config/topology";
import { labelsOf } from "../kubernetes/selectors";
import { admits, requiredNodeAffinity } from "../scheduler/node-filters";
import { declaredNodes } from "./nodes";
import type { PodPlacement } from "./placement";

interface Declared {
  readonly nodes: readonly Node[];
  readonly labelKeys: ReadonlySet<string>;
  readonly answers: Map<string, readonly Node[]>;
}

const declaredByTopology = new WeakMap<Topology, Declared>();

function declared(topology: Topology): Declared {
  let found = declaredByTopology.get(topology);
  if (!found) {
    const nodes = declaredNodes(topology);
    const labelKeys = new Set<string>();
    for (const node of nodes) for (const key in labelsOf(node)) labelKeys.add(key);
    found = { nodes, labelKeys, answers: new Map() };
    declaredByTopology.set(topology, found);
  }
  return found;
}

/** A label that the stack does not declare may be on any node, so asking for it rules out none. */
export function eligibleNodes(topology: Topology, placement: PodPlacement): readonly Node[] {
  const { nodes, labelKeys, answers } = declared(topology);
  const terms = requiredNodeAffinity({ containers: [], affinity: placement.affinity })?.nodeSelectorTerms.map(
    (term) => ({
      matchFields: term.matchFields,
      matchExpressions: [
        // An empty term would match nothing.
        { key: topology.label, operator: "Exists" },
        ...(term.matchExpressions ?? []).filter(({ key }) => labelKeys.has(key)),
      ],
    }),
  );
  const spec = {
    containers: [],
    tolerations: placement.tolerations,
    nodeSelector: Object.fromEntries(
      Object.entries(placement.nodeSelector ?? {}).filter(([key]) => labelKeys.has(key)),
    ),
    affinity: terms && {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: terms } },
    },
  };
  return entryOf(answers, JSON.stringify(spec), () => nodes.filter((node) => admits(node, spec)));
}

/** The boards with at least one eligible node, in the topology's order. */
export function boardsWithRoom(topology: Topology, placement: PodPlacement): string[] {
  const boards = new Set(eligibleNodes(topology, placement).map((node) => labelsOf(node)[topology.label]));
  return topology.boards.map((board) => board.name).filter((name) => boards.has(name));
}
