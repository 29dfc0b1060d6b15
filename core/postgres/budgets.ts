import type { PodDisruptionBudget } from "kubernetes-types/policy/v1";
import { nameOf, namespaceOf } from "../kubernetes/objects";
import { CLUSTER_LABEL, type Cluster, INSTANCE_ROLE_LABEL } from "./api";
import { instanceCount } from "./pods";

function budget(cluster: Cluster, name: string, role: string, minAvailable: number): PodDisruptionBudget {
  return {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name, namespace: namespaceOf(cluster) },
    spec: {
      minAvailable,
      selector: { matchLabels: { [CLUSTER_LABEL]: nameOf(cluster), [INSTANCE_ROLE_LABEL]: role } },
    },
  };
}

/** The disruption budgets that the operator keeps for a Cluster: the primary's first, then the replicas'. */
export function budgetsOf(cluster: Cluster): PodDisruptionBudget[] {
  const { enablePDB, nodeMaintenanceWindow: window } = cluster.spec ?? {};
  if (enablePDB === false) return [];
  const instances = instanceCount(cluster);
  const waitsForNodes = window?.inProgress === true && window.reusePVC !== false;
  const budgets: PodDisruptionBudget[] = [];
  if (instances > 1 || !waitsForNodes) budgets.push(budget(cluster, `${nameOf(cluster)}-primary`, "primary", 1));
  if (instances > 2 && !waitsForNodes) budgets.push(budget(cluster, nameOf(cluster), "replica", instances - 2));
  return budgets;
}
