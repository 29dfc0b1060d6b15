// What stands against `up`, given the cluster as it is.

import { plannedNodes, relabelledNodes } from "../analysis/planned-nodes";
import type { Stack } from "../config/stack";
import type { Finding, Problem, Rule } from "../findings";
import { subjectOf } from "../kubernetes/objects";
import { clusterFits } from "../rules/cluster-fits";
import { DRIFT_RULES } from "../rules/drift";
import { failoverPathNow } from "../rules/failover-path-now";
import { headroom, instanceHeadroom } from "../rules/headroom";
import { RULES } from "../rules/index";
import { findingsOf } from "../rules/judge";
import type { World } from "../world";
import { foreignObjects } from "./address-fit";
import { platformProblems } from "./platform-fit";
import { referenceProblems } from "./reference-fit";
import type { Surroundings } from "./surroundings";

/** The stack's objects among those that the rules must see with them. */
function plannedWorld(desired: World, live: World): World {
  const context = (["IPAddressPool", "L2Advertisement", "StorageClass", "Namespace"] as const).flatMap((kind) =>
    foreignObjects(desired, live, kind),
  );
  return { ...desired, ...plannedNodes(desired, live), objects: [...desired.objects, ...context], before: live };
}

/** What is wrong today is a warning at most, since `up` may be the way to mend it. Other workloads are left to `audit`. */
function troubles(stack: Stack, desired: World, live: World): Finding[] {
  const nodes = relabelledNodes(live);
  // A running Cluster is held to its own spec, as its difference from the stack is what `up` is for.
  const present: World = { ...live, nodes };
  const future: World = { ...desired, nodes, nodesFrom: "cluster", before: live };
  const own = new Set(desired.objects.map(subjectOf));
  const drift = DRIFT_RULES.filter((rule) => rule !== headroom)
    .flatMap((rule) => findingsOf(rule, present, stack))
    .filter(({ subject }) => own.has(subject) || subject.startsWith("Node/"));
  const reliesOnTheirs = !stack.operator.install && stack.clusters.length > 0;
  return [
    ...drift,
    ...findingsOf({ ...headroom, check: instanceHeadroom }, future, stack),
    ...(reliesOnTheirs ? findingsOf(failoverPathNow, present, stack) : []),
  ].map((finding) => (finding.severity === "error" ? { ...finding, severity: "warning" } : finding));
}

export function preflightFindings(stack: Stack, desired: World, live: World, around: Surroundings): Finding[] {
  const planned = plannedWorld(desired, live);
  const fits = (): Problem[] => [
    ...platformProblems(stack, desired, live, around),
    ...referenceProblems(stack, desired, live, around),
    ...clusterFits.check({ ...desired, nodes: planned.nodes, before: live }),
  ];
  const rules = RULES.filter((rule) => !DRIFT_RULES.includes(rule)).map(
    (rule): Rule => (rule === clusterFits ? { ...rule, check: fits } : rule),
  );
  return [...rules.flatMap((rule) => findingsOf(rule, planned, stack)), ...troubles(stack, desired, live)];
}
