// From a set of pods to the space in which to search, shared by all sets that ask the same.
import type { Node, NodeSelector, Pod } from "kubernetes-types/core/v1";
import { entryOf } from "../../collections";
import { matchesNodeSelector } from "../../kubernetes/selectors";
import { hostPortsOf, requiredNodeAffinity } from "../../scheduler/node-filters";
import { customSchedulerOf } from "../../scheduler/not-modelled";
import { allocatableOf, podRequests, type Resources } from "../../scheduler/resources";
import { perWorld, type World } from "../../world";
import { boardOf, nodesFor } from "./nodes";
import { type Cast, resolveRules } from "./rules";
import { type Space, spaceOf } from "./space";
import { describeUndeclared, withDeclaredLabels } from "./undeclared";

export interface Question extends Cast {
  readonly pods: number;
  /** `fit` asks only whether every pod gets a node, which takes far fewer cases than `layout`. */
  readonly asks: "layout" | "fit";
  readonly home?: string;
  readonly volumeTopologies?: readonly NodeSelector[];
}

export interface Posed {
  readonly space: Space;
  /** The pod as it was judged. */
  readonly pod: Pod;
  /** Labels that its rules name and the stack does not declare. */
  readonly undeclared: readonly string[];
  /** Everything that was left out and could rule out a layout that the search finds. */
  readonly doubts: readonly string[];
}

const spaces = perWorld(() => new Map<string, Space>());
const sizes = perWorld((world) => new Map(world.nodes.map((node) => [node.status, allocatableOf(node)])));

function copiesThatFit(requests: Resources, size: Resources | undefined): number {
  let copies = Infinity;
  for (const name in size && requests) {
    if (requests[name]) copies = Math.min(copies, Math.floor((size?.[name] ?? 0) / requests[name]));
  }
  return copies;
}

export function pose(world: World, question: Question): Posed {
  const { pods, asks, home, volumeTopologies = [] } = question;
  const { pod, undeclared } = withDeclaredLabels(world, question.pod);
  const { rules, leftOut } = resolveRules(world, { ...question, pod });
  const { spec } = pod;
  const isLive = world.nodesFrom === "cluster";
  const requests = isLive ? podRequests(spec) : {};
  const topologies = isLive ? volumeTopologies : [];
  const mostPerNode = hostPortsOf(spec).length > 0 ? 1 : Infinity;
  const onNodes = [
    spec?.nodeName,
    spec?.nodeSelector,
    requiredNodeAffinity(spec),
    spec?.tolerations,
    requests,
    topologies,
  ];
  const signature = JSON.stringify([pods, asks, home, rules, mostPerNode, onNodes]);

  const roomOn = (node: Node): number => {
    if (!topologies.every((topology) => matchesNodeSelector(topology, node))) return 0;
    const copies = isLive ? copiesThatFit(requests, sizes(world).get(node.status)) : Infinity;
    return Math.min(asks === "fit" && copies > 0 ? Infinity : copies, mostPerNode);
  };
  const tellsBoardsApart = asks === "layout" || rules.some(({ key }) => key === world.topology.label);
  const space = entryOf(spaces(world), signature, () =>
    spaceOf({
      pod,
      pods,
      rules,
      home,
      roomOn,
      nodes: nodesFor(world, pods),
      boardOf: (node) => (tellsBoardsApart ? boardOf(world, node) : ""),
      tellsNodesApart: asks === "layout",
    }),
  );
  return {
    space,
    pod,
    undeclared,
    doubts: [...undeclared.map(describeUndeclared), ...leftOut, ...customSchedulerOf(spec)],
  };
}
