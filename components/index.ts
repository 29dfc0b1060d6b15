// The package's public API.
export type { Layout } from "../core/analysis/results";
export { Boardwise, type BoardwiseArgs } from "./boardwise";
export { type PlacementBlock, type PodPlacementFields, podPlacement } from "./pod-placement";
export type { ClusterOutputs } from "./postgres";
export { stackConfig } from "./stack-config";
