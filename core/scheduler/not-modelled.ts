import type { PodSpec } from "kubernetes-types/core/v1";

export function customSchedulerOf(spec: PodSpec | undefined): string[] {
  const name = spec?.schedulerName;
  return name && name !== "default-scheduler" ? [`the scheduler ${name}, which is taken for the default one`] : [];
}

/** What in a pod's spec can sway the real scheduler, or hold the pod back, and plays no part in the model. */
export function notModelledIn(spec: PodSpec | undefined): string[] {
  const { schedulingGates, resourceClaims, runtimeClassName, priorityClassName, volumes } = spec ?? {};
  const notes = customSchedulerOf(spec);
  if (schedulingGates?.length) notes.push("scheduling gates, which hold the pod until they are removed");
  if (resourceClaims?.length) notes.push("dynamic resource claims");
  if (runtimeClassName) notes.push(`the selector, tolerations and overhead of the runtime class ${runtimeClassName}`);
  if (priorityClassName) notes.push(`preemption under the priority class ${priorityClassName}`);
  if (volumes?.some((volume) => volume.persistentVolumeClaim || volume.ephemeral)) {
    notes.push("storage capacity, access modes and each node's limit on attached volumes");
  }
  return notes;
}
