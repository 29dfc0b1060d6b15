import type { PodSpec } from "kubernetes-types/core/v1";

/** What in a pod's spec can sway the real scheduler, or hold the pod back, and plays no part in the model. */
export function notModelledIn(spec: PodSpec | undefined): string[] {
  const { schedulerName, schedulingGates, resourceClaims, runtimeClassName, priorityClassName, volumes } = spec ?? {};
  return [
    schedulerName &&
      schedulerName !== "default-scheduler" &&
      `the scheduler ${schedulerName}, taken for the default one`,
    schedulingGates?.length && "scheduling gates, which hold the pod until they are removed",
    resourceClaims?.length && "dynamic resource claims",
    runtimeClassName && `the selector, tolerations and overhead of the runtime class ${runtimeClassName}`,
    priorityClassName && `preemption under the priority class ${priorityClassName}`,
    volumes?.some((volume) => volume.persistentVolumeClaim || volume.ephemeral) &&
      "storage capacity, access modes and each node's limit on attached volumes",
  ].filter((note) => typeof note === "string" && note !== "") as string[];
}
