// Synchronous replication, replication slots and the primary's lease.
import { instanceCount } from "../pods";
import { DEFAULT_LEASE } from "../timings";
import { type Candidate, type Refusals, refusal } from "./refusal";

const QUORUM_ANNOTATION = "alpha.cnpg.io/failoverQuorum";
const GO_TRUE = /^(1|t|T|true|True|TRUE)$/;
const GO_FALSE = /^(0|f|F|false|False|FALSE)$/;

function synchronousRefusals({ cluster, spec, operator }: Candidate): Refusals {
  const sync = spec.postgresql?.synchronous;
  const at = "spec.postgresql.synchronous";
  const annotation = cluster.metadata?.annotations?.[QUORUM_ANNOTATION];
  const hasQuorum = annotation === undefined ? sync?.failoverQuorum : GO_TRUE.test(annotation);
  if (annotation !== undefined && !hasQuorum && !GO_FALSE.test(annotation)) {
    return [refusal(["metadata", "annotations", QUORUM_ANNOTATION], "is not a switch", 'Write "true" or "false".')];
  }
  if (!sync) return [hasQuorum && refusal(at, "is required for a failover quorum", "Add it.")];

  const named = [...(sync.standbyNamesPre ?? []), ...(sync.standbyNamesPost ?? [])];
  const number = sync.number ?? 0;
  const standbys = instanceCount(cluster) - 1 + named.length;
  const isNew = !cluster.status?.currentPrimary;
  return [
    number < 1 && refusal(`${at}.number`, "must be at least 1", "Raise it, or remove synchronous."),
    number > standbys &&
      refusal(`${at}.number`, `is more than the ${standbys} standbys that there are`, "Lower it, or add instances."),
    (spec.minSyncReplicas || spec.maxSyncReplicas) &&
      refusal(at, "cannot be used with minSyncReplicas or maxSyncReplicas", "Remove those two."),
    sync.dataDurability === "preferred" &&
      named.length > 0 &&
      refusal(
        `${at}.dataDurability`,
        "cannot be preferred with named standbys",
        "Remove standbyNamesPre and standbyNamesPost.",
      ),
    hasQuorum &&
      number <= named.length &&
      refusal(`${at}.number`, "must exceed the named standbys for a failover quorum", "Raise it."),
    hasQuorum &&
      isNew &&
      operator.version !== "1.30" &&
      named.includes("*") &&
      refusal(at, 'cannot name the standby "*" with a failover quorum', "Remove it."),
  ];
}

/** Go's flags and named groups, which JavaScript lacks, are read as plain groups. */
function isBrokenPattern(pattern: string): boolean {
  try {
    new RegExp(pattern.replace(/\(\?[A-Za-z-]+/g, "(x"));
    return false;
  } catch {
    return true;
  }
}

function slotRefusals({ spec }: Candidate): Refusals {
  const slots = (spec as { replicationSlots?: Record<string, { enabled?: boolean; excludePatterns?: string[] }> })
    .replicationSlots;
  const isOff = slots?.highAvailability?.enabled === false && slots.synchronizeReplicas?.enabled === false;
  return [
    !isOff &&
      slots?.synchronizeReplicas?.excludePatterns?.some(isBrokenPattern) &&
      refusal(
        "spec.replicationSlots.synchronizeReplicas.excludePatterns",
        "holds a broken regular expression",
        "Correct it.",
      ),
  ];
}

export function replicationRefusals(candidate: Candidate): Refusals {
  const { cluster, spec } = candidate;
  const [min, max] = [spec.minSyncReplicas ?? 0, spec.maxSyncReplicas ?? 0];
  const constraint = spec.postgresql?.syncReplicaElectionConstraint;
  const lease = (key: keyof typeof DEFAULT_LEASE): number => spec.primaryLease?.[key] ?? DEFAULT_LEASE[key];
  return [
    ...synchronousRefusals(candidate),
    ...slotRefusals(candidate),
    max > 0 &&
      max >= instanceCount(cluster) &&
      refusal("spec.maxSyncReplicas", "must be less than instances", "Lower it."),
    min > max && refusal("spec.minSyncReplicas", "is more than maxSyncReplicas", "Lower it, or raise maxSyncReplicas."),
    constraint?.enabled &&
      !constraint.nodeLabelsAntiAffinity?.length &&
      refusal(
        "spec.postgresql.syncReplicaElectionConstraint",
        "has no labels to compare",
        "Set nodeLabelsAntiAffinity.",
      ),
    spec.primaryUpdateStrategy === "supervised" &&
      instanceCount(cluster) === 1 &&
      refusal("spec.primaryUpdateStrategy", "cannot be supervised with one instance", "Remove it, or add a replica."),
    lease("leaseDurationSeconds") <= lease("renewDeadlineSeconds") &&
      refusal("spec.primaryLease.leaseDurationSeconds", "must be more than renewDeadlineSeconds", "Raise it."),
    lease("renewDeadlineSeconds") * 5 <= lease("retryPeriodSeconds") * 6 &&
      refusal("spec.primaryLease.renewDeadlineSeconds", "must be more than 1.2 times retryPeriodSeconds", "Raise it."),
  ];
}
