// The package's public API.
export { Boardwise, type BoardwiseArgs } from "./boardwise";
export { type PlacementBlock, type PodPlacementFields, podPlacement } from "./pod-placement";
export type { ClusterOutputs, Layout } from "./postgres";
export { stackConfig } from "./stack-config";
