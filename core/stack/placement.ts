// Placement blocks, and how they add to the board rules.
import type {
  Affinity,
  NodeAffinity,
  NodeSelectorRequirement,
  PodAffinity,
  Taint,
  Toleration,
  TopologySpreadConstraint,
} from "kubernetes-types/core/v1";
import type { Placement } from "../config/placement";
import type { NodeGroup, Topology } from "../config/topology";
import type { Labels } from "../kubernetes/objects";
import { withoutEmpty } from "./metadata";

/** The fields of a pod's spec that decide where it runs. */
export interface PodPlacement {
  readonly nodeSelector?: Labels;
  readonly tolerations?: Toleration[];
  readonly affinity?: Affinity;
  readonly topologySpreadConstraints?: TopologySpreadConstraint[];
}

export function tolerationFor({ key, value, effect }: Taint): Toleration {
  return { key, operator: "Equal", ...(value && { value }), effect };
}

/** A block as pod-spec fields, with its `group` spelled out. */
export function resolvePlacement(groups: readonly NodeGroup[], block: Placement = {}): PodPlacement {
  const { group: name, ...own } = block;
  const group = groups.find((candidate) => candidate.name === name);
  return narrow({ nodeSelector: group?.labels, tolerations: group?.taints.map(tolerationFor) }, own);
}

/** Allows only these boards. */
export function onBoards(topology: Topology, boards: readonly string[]): NodeAffinity {
  const nodeSelectorTerms = [{ matchExpressions: [boardIn(topology, boards)] }];
  return { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}

export function boardIn(topology: Topology, boards: readonly string[]): NodeSelectorRequirement {
  return { key: topology.label, operator: "In", values: [...boards] };
}

function both<T>(first: readonly T[] = [], second: readonly T[] = []): T[] {
  return [...first, ...second];
}

function narrowNodeAffinity(first: NodeAffinity = {}, second: NodeAffinity = {}): NodeAffinity {
  const [ours, theirs] = [first, second].map((one) => one.requiredDuringSchedulingIgnoredDuringExecution);
  // Kubernetes takes a node that matches any one term, so appending terms would widen. Each pair becomes one term.
  const pairs = ours?.nodeSelectorTerms.flatMap((left) =>
    (theirs?.nodeSelectorTerms ?? [{}]).map((right) =>
      withoutEmpty({
        matchExpressions: both(left.matchExpressions, right.matchExpressions),
        matchFields: both(left.matchFields, right.matchFields),
      }),
    ),
  );
  return withoutEmpty({
    requiredDuringSchedulingIgnoredDuringExecution: pairs ? { nodeSelectorTerms: pairs } : theirs,
    preferredDuringSchedulingIgnoredDuringExecution: both(
      first.preferredDuringSchedulingIgnoredDuringExecution,
      second.preferredDuringSchedulingIgnoredDuringExecution,
    ),
  });
}

function narrowPodAffinity(first: PodAffinity = {}, second: PodAffinity = {}): PodAffinity {
  return withoutEmpty({
    requiredDuringSchedulingIgnoredDuringExecution: both(
      first.requiredDuringSchedulingIgnoredDuringExecution,
      second.requiredDuringSchedulingIgnoredDuringExecution,
    ),
    preferredDuringSchedulingIgnoredDuringExecution: both(
      first.preferredDuringSchedulingIgnoredDuringExecution,
      second.preferredDuringSchedulingIgnoredDuringExecution,
    ),
  });
}

/** A placement under which the rules of both hold. */
export function narrow(first: PodPlacement, second: PodPlacement): PodPlacement {
  return withoutEmpty({
    nodeSelector: { ...second.nodeSelector, ...first.nodeSelector },
    tolerations: both(first.tolerations, second.tolerations),
    affinity: withoutEmpty({
      nodeAffinity: narrowNodeAffinity(first.affinity?.nodeAffinity, second.affinity?.nodeAffinity),
      podAffinity: narrowPodAffinity(first.affinity?.podAffinity, second.affinity?.podAffinity),
      podAntiAffinity: narrowPodAffinity(first.affinity?.podAntiAffinity, second.affinity?.podAntiAffinity),
    }),
    topologySpreadConstraints: both(first.topologySpreadConstraints, second.topologySpreadConstraints),
  });
}
