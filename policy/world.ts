import { API_VERSIONS } from "../core/kubernetes/kinds";
import { podSetOf } from "../core/scheduler/workloads";
import { declaredNodes } from "../core/stack/nodes";
import type { World } from "../core/world";
import type { Input } from "./resources";
import type { Settings } from "./settings";

/** Beside a resource that is judged alone, finding no other object proves nothing. */
const ALONE = Object.fromEntries(Object.keys(API_VERSIONS).map((kind) => [kind, "it is another resource"]));

export function worldOf(inputs: readonly Input[], settings: Settings, extent: "one resource" | "whole stack"): World {
  const { topology, operatorVersion, detectSeconds } = settings;
  const objects = inputs.flatMap((input) => ("object" in input ? [input.object] : []));
  const mostPods = Math.max(16, ...objects.map((object) => Number(podSetOf(object)?.replicas) || 0));
  return {
    topology,
    nodes: declaredNodes(topology, mostPods),
    nodesFrom: "declared",
    objects,
    charts: inputs.flatMap((input) => ("chart" in input ? [input.chart] : [])),
    talos: inputs.flatMap((input) => ("talos" in input ? [input.talos] : [])),
    origins: new Map(
      inputs.map((input) => [
        "object" in input ? input.object : "chart" in input ? input.chart : input.talos,
        input.origin,
      ]),
    ),
    operatorVersion,
    detectSeconds,
    unread: extent === "one resource" ? ALONE : {},
  };
}
