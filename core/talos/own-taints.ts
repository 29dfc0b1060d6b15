// A preview cannot read Pulumi's state, so each Node says which of its taints would leave with their group.
import type { Node } from "kubernetes-types/core/v1";

export const OWN_TAINTS_ANNOTATION = "boardwise/taints";

/** The taints that Boardwise put on the node, each as `taintId` names it. */
export function ownTaintIds(node: Node): string[] {
  return node.metadata?.annotations?.[OWN_TAINTS_ANNOTATION]?.split(",") ?? [];
}
