// Clusters as different teams might write them for the homelab's boards: some sound, some not.
import { Random } from "./random";

const BOARD = "topology.bletchley/board";
const HOSTNAME = "kubernetes.io/hostname";

function affinity(random: Random, name: string): unknown {
  const farMarker = {
    topologyKey: "topology.bletchley/on-bletchley2",
    labelSelector: { matchLabels: { "cnpg.io/cluster": name, "cnpg.io/podRole": "instance" } },
  };
  const avoided = { key: HOSTNAME, operator: "NotIn", values: [`rock${1 + random.below(7)}`] };
  return {
    podAntiAffinityType: random.pick(["required", "required", "preferred"]),
    topologyKey: random.pick([HOSTNAME, HOSTNAME, HOSTNAME, BOARD]),
    ...(random.oneIn(2) && {
      additionalPodAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [farMarker] },
    }),
    ...(random.oneIn(4) && {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [avoided] }] },
      },
    }),
    ...(random.oneIn(8) && { nodeSelector: { [BOARD]: random.pick(["bletchley1", "bletchley2"]) } }),
    ...(random.oneIn(5) && { tolerations: [{ key: `team-${random.below(30)}`, operator: "Exists" }] }),
  };
}

function spread(random: Random, name: string): unknown {
  const role = random.pick([{ "app.kubernetes.io/component": "database" }, { "cnpg.io/podRole": "instance" }, {}]);
  return {
    maxSkew: 1 + random.below(2),
    topologyKey: BOARD,
    whenUnsatisfiable: random.pick(["DoNotSchedule", "DoNotSchedule", "ScheduleAnyway"]),
    labelSelector: { matchLabels: { "cnpg.io/cluster": name, ...role } },
  };
}

export function differingClusters(count: number): unknown[] {
  const random = new Random(60_613);
  return Array.from({ length: count }, (_, index) => {
    const name = `db-${index}`;
    const instances = random.pick([1, 2, 3, 3, 3, 4, 5]);
    const requests = { cpu: `${100 * (1 + random.below(20))}m`, memory: `${256 * (2 + random.below(15))}Mi` };
    const synchronous = { method: "any", number: 1, dataDurability: random.pick(["required", "preferred"]) };
    const spec = {
      instances,
      imageName: `ghcr.io/cloudnative-pg/postgresql:${random.pick(["16.9", "17.5", "18.7"])}`,
      storage: { size: `${1 + random.below(200)}Gi`, storageClass: random.pick(["longhorn", "local-path", "fast"]) },
      resources: { requests, limits: { memory: requests.memory } },
      postgresql: {
        parameters: { max_connections: String(50 + 10 * random.below(30)) },
        ...(instances > 2 && random.oneIn(4) && { synchronous }),
      },
      bootstrap: { initdb: { database: `app${index}`, owner: `app${index}` } },
      affinity: affinity(random, name),
      ...(!random.oneIn(3) && { topologySpreadConstraints: [spread(random, name)] }),
      ...(random.oneIn(2) && { smartShutdownTimeout: 0 }),
    };
    const metadata = { name, namespace: `team-${random.below(30)}` };
    return { apiVersion: "postgresql.cnpg.io/v1", kind: "Cluster", metadata, spec };
  });
}
