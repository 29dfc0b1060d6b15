// What the stack says about manifests that Boardwise did not write.
import type { Node } from "kubernetes-types/core/v1";
import { isMap } from "../config/merge";
import type { Stack } from "../config/stack";
import type { Topology } from "../config/topology";
import type { KubeObject } from "../kubernetes/objects";
import { podSetOf } from "../scheduler/workloads";
import { declaredNodes } from "./nodes";

const STAND_INS = { least: 16, most: 5000 };

/** The declared nodes, with enough on each autoscaled board for the largest of these workloads. */
export function declaredNodesFor(topology: Topology, objects: readonly KubeObject[]): Node[] {
  if (topology.boards.every((board) => board.nodes)) return declaredNodes(topology);
  const pods = objects.reduce((most, object) => Math.max(most, Number(podSetOf(object)?.replicas) || 0), 0);
  return declaredNodes(topology, Math.min(Math.max(pods, STAND_INS.least), STAND_INS.most));
}

/** The default version is the one that Boardwise's own program installs, and says nothing of another's operator. */
export function statedOperatorVersion(config: Readonly<Record<string, unknown>>, stack: Stack): string | undefined {
  const isStated = config.clusters !== undefined || (isMap(config.operator) && config.operator.version !== undefined);
  return isStated ? stack.operator.version : undefined;
}
