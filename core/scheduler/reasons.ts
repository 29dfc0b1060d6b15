import type { Node, Taint } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import { describeRequirement, describeSelector, NAME_FIELD, type Requirement } from "../kubernetes/selectors";
import { formatResource } from "./resources";
import { describeTaint } from "./taints";

/** Why one node cannot take a pod. Pods are named `namespace/name`. */
export type Reason =
  | { readonly kind: "cordoned" }
  | { readonly kind: "node-name"; readonly wanted: string }
  | { readonly kind: "taint"; readonly taint: Taint }
  | { readonly kind: "node-selector" | "node-affinity"; readonly requirement: Requirement; readonly actual?: string }
  | { readonly kind: "empty-affinity" }
  | { readonly kind: "resources"; readonly resource: string; readonly requested: number; readonly free: number }
  | { readonly kind: "host-port"; readonly port: number; readonly pod: string }
  | { readonly kind: "volume"; readonly claim: string; readonly problem: string }
  | { readonly kind: "topology-label"; readonly key: string; readonly neededBy: "topology spread" | "pod affinity" }
  | { readonly kind: "pod-affinity"; readonly domain: Domain; readonly selector?: LabelSelector }
  | { readonly kind: "anti-affinity" | "repelled"; readonly domain: Domain; readonly pod: string }
  | { readonly kind: "spread"; readonly domain: Domain; readonly skew: number; readonly maxSkew: number };

/** The nodes that share a value of a topology key. */
export interface Domain {
  readonly key: string;
  readonly value: string;
}

/** One of the scheduler's filters, prepared for one pod. A node passes if it gets no reason. */
export type Filter = (node: Node) => readonly Reason[];

export const PASSES: readonly Reason[] = [];

function describeDomain({ key, value }: Domain): string {
  return `${key}=${value}`;
}

export function describeReason(reason: Reason): string {
  switch (reason.kind) {
    case "cordoned":
      return "is cordoned (unschedulable)";
    case "node-name":
      return `is not ${reason.wanted}, which nodeName asks for`;
    case "taint":
      return `has the taint ${describeTaint(reason.taint)}, which the pod does not tolerate`;
    case "node-selector":
    case "node-affinity": {
      const { requirement, actual } = reason;
      const source = reason.kind === "node-selector" ? "nodeSelector" : "node affinity";
      const found = actual === undefined ? `lacks the label ${requirement.key}` : `has ${requirement.key}=${actual}`;
      const state = requirement.key === NAME_FIELD ? "has the wrong name" : found;
      return `${state}, and the pod's ${source} needs ${describeRequirement(requirement)}`;
    }
    case "empty-affinity":
      return "matches no term of the pod's node affinity, as an empty term matches no node";
    case "resources": {
      const { resource, requested, free } = reason;
      if (resource === "pods") return "already runs as many pods as it allows";
      const [has, needs] = [Math.max(free, 0), requested].map((amount) => formatResource(resource, amount));
      return `has insufficient ${resource}: ${has} free, and the pod requests ${needs}`;
    }
    case "host-port":
      return `has host port ${reason.port} taken by ${reason.pod}`;
    case "volume":
      return `cannot mount the volume claim ${reason.claim}, which ${reason.problem}`;
    case "topology-label":
      return `lacks the label ${reason.key}, which the pod's ${reason.neededBy} needs`;
    case "pod-affinity":
      return `has no pod matching ${describeSelector(reason.selector)} in ${describeDomain(reason.domain)}, which the pod's affinity needs`;
    case "anti-affinity":
      return `shares ${describeDomain(reason.domain)} with ${reason.pod}, which the pod's anti-affinity forbids`;
    case "repelled":
      return `shares ${describeDomain(reason.domain)} with ${reason.pod}, whose anti-affinity forbids this pod`;
    case "spread":
      return `would bring the topology spread's skew in ${describeDomain(reason.domain)} to ${reason.skew}, over maxSkew ${reason.maxSkew}`;
  }
}
