import type { Node, NodeSelector, NodeSelectorTerm } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import { type KubeObject, type Labels, nameOf } from "./objects";

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: string[];
}

export const NAME_FIELD = "metadata.name";
const NO_LABELS: Labels = {};
const INTEGER = /^[+-]?\d+$/;

export function labelsOf(object: KubeObject): Labels {
  return object.metadata?.labels ?? NO_LABELS;
}

/** `constructor` is a legal label key, so inherited properties must not count. */
export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function holdsFor({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && values?.includes(value) === true;
    case "NotIn":
      return value === undefined || !values?.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
    case "Lt": {
      const bound = values?.length === 1 ? values[0] : undefined;
      if (value === undefined || bound === undefined || !INTEGER.test(value) || !INTEGER.test(bound)) return false;
      return operator === "Gt" ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound);
    }
    default:
      return false;
  }
}

export function meets(requirement: Requirement, labels: Labels): boolean {
  return holdsFor(requirement, labelOf(labels, requirement.key));
}

/** Whether `labels` has every pair of `wanted`, as a `nodeSelector` or a Service's selector asks. */
export function hasLabels(wanted: Labels | undefined, labels: Labels): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false;
  return true;
}

/** As in Kubernetes, an empty selector matches everything and a missing one nothing. */
export function matchesSelector(selector: LabelSelector | undefined, labels: Labels): boolean {
  if (!selector || !hasLabels(selector.matchLabels, labels)) return false;
  return selector.matchExpressions?.every((requirement) => meets(requirement, labels)) ?? true;
}

export function requirementsOf(selector: LabelSelector | undefined): Requirement[] {
  const pairs = Object.entries(selector?.matchLabels ?? {});
  return [
    ...pairs.map(([key, value]) => ({ key, operator: "In", values: [value] })),
    ...(selector?.matchExpressions ?? []),
  ];
}

/** A term's requirements on labels, and on the node's name under the key `NAME_FIELD`. */
export function termRequirements(term: NodeSelectorTerm): Requirement[] {
  return [...(term.matchExpressions ?? []), ...(term.matchFields ?? [])];
}

export function unmetRequirements(term: NodeSelectorTerm, node: Node): Requirement[] {
  return [
    ...(term.matchExpressions?.filter((requirement) => !meets(requirement, labelsOf(node))) ?? []),
    ...(term.matchFields?.filter((requirement) => !holdsFor(requirement, nameOf(node))) ?? []),
  ];
}

function matchesTerm({ matchExpressions, matchFields }: NodeSelectorTerm, node: Node): boolean {
  if (!matchExpressions?.length && !matchFields?.length) return false;
  return (
    (matchExpressions?.every((requirement) => meets(requirement, labelsOf(node))) ?? true) &&
    (matchFields?.every((requirement) => holdsFor(requirement, nameOf(node))) ?? true)
  );
}

/** Terms are alternatives, and an empty term matches no node. A missing selector matches every node. */
export function matchesNodeSelector(selector: NodeSelector | undefined, node: Node): boolean {
  return !selector || (selector.nodeSelectorTerms ?? []).some((term) => matchesTerm(term, node));
}

/** In `kubectl`'s notation. */
export function describeRequirement({ key, operator, values }: Requirement): string {
  const list = values?.join(", ") ?? "";
  const single = values?.length === 1;
  switch (operator) {
    case "In":
      return single ? `${key}=${list}` : `${key} in (${list})`;
    case "NotIn":
      return single ? `${key}!=${list}` : `${key} notin (${list})`;
    case "Exists":
      return key;
    case "DoesNotExist":
      return `!${key}`;
    case "Gt":
      return `${key}>${list}`;
    case "Lt":
      return `${key}<${list}`;
    default:
      return `${key} ${operator} (${list})`;
  }
}

export function describeSelector(selector: LabelSelector | undefined): string {
  return selector ? requirementsOf(selector).map(describeRequirement).join(", ") || "everything" : "nothing";
}
