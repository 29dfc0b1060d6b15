// Random scheduling questions, from a vocabulary small enough for rules to collide.
import fc from "fast-check";

export const NAMESPACES = { db: { team: "data" }, web: { team: "front" } };
const HOST = "kubernetes.io/hostname";
const ZONE = "topology.kubernetes.io/zone";
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

function sometimes<T>(arbitrary: fc.Arbitrary<T>, oneIn = 2) {
  return fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, arbitrary);
}

function oneOrTwo<T>(arbitrary: fc.Arbitrary<T>) {
  return fc.array(arbitrary, { minLength: 1, maxLength: 2 });
}

function requirement(key: string, values: string[]) {
  return fc.oneof(
    fc.record({
      key: fc.constant(key),
      operator: fc.constantFrom("In", "NotIn"),
      values: fc.subarray(values, { minLength: 1 }),
    }),
    fc.record({ key: fc.constant(key), operator: fc.constantFrom("Exists", "DoesNotExist") }),
  );
}

const app = fc.constantFrom("pg", "web");
export const podLabels = fc.record({ app, tier: sometimes(fc.constantFrom("1", "2")) });
export const labelSelector = fc.oneof(
  { arbitrary: fc.record({ matchLabels: fc.record({ app }) }), weight: 4 },
  { arbitrary: fc.record({ matchExpressions: oneOrTwo(requirement("app", ["pg", "web"])) }), weight: 2 },
  fc.constant({}),
);

const topologyKey = fc.constantFrom(HOST, ZONE, "disk");
const labelKeys = sometimes(fc.constant(["tier"]), 4);
const podTerm = fc.record({
  topologyKey,
  labelSelector,
  matchLabelKeys: labelKeys,
  namespaces: sometimes(fc.subarray(Object.keys(NAMESPACES)), 4),
  namespaceSelector: sometimes(fc.constantFrom({}, { matchLabels: NAMESPACES.web }), 4),
});
const podTerms = fc.record({ [REQUIRED]: oneOrTwo(podTerm) });

const nodeRequirement = fc.oneof(
  requirement(ZONE, ["z1", "z2", "z3"]),
  requirement("disk", ["ssd", "hdd"]),
  fc.record({ key: fc.constant("gen"), operator: fc.constantFrom("Gt", "Lt"), values: fc.constant(["2"]) }),
);
const nodeSelector = fc.record({
  nodeSelectorTerms: oneOrTwo(fc.record({ matchExpressions: oneOrTwo(nodeRequirement) })),
});

const policy = sometimes(fc.constantFrom("Honor", "Ignore"));
const spread = fc.record({
  topologyKey,
  labelSelector,
  matchLabelKeys: labelKeys,
  maxSkew: fc.constantFrom(1, 1, 2),
  whenUnsatisfiable: fc.constant("DoNotSchedule"),
  minDomains: sometimes(fc.integer({ min: 2, max: 4 }), 3),
  nodeAffinityPolicy: policy,
  nodeTaintsPolicy: policy,
});

const effect = fc.constantFrom("NoSchedule", "NoExecute", "PreferNoSchedule");
const taint = fc.record({ key: fc.constant("role"), value: fc.constantFrom("db", "gpu"), effect });
const toleration = fc.oneof(
  taint,
  fc.record({ key: sometimes(fc.constant("role")), operator: fc.constant("Exists"), effect: sometimes(effect) }),
);

const amounts = fc.record({ cpu: fc.constantFrom("250m", "1", "1.5"), memory: fc.constantFrom("512Mi", "1G", "2Gi") });
const resources = sometimes(fc.oneof(fc.record({ requests: amounts }), fc.record({ limits: amounts })));
const ports = sometimes(fc.constant([{ containerPort: 80, hostPort: 8080 }]), 6);
const image = fc.constant("app");
const containers = fc.tuple(fc.record({ name: fc.constant("main"), image, resources, ports }));
const initContainers = fc.tuple(
  ...["first", "second"].map((name) =>
    fc.record({ name: fc.constant(name), image, resources, restartPolicy: sometimes(fc.constant("Always")) }),
  ),
);

const namespace = fc.constantFrom("db", "db", "db", "web");

const node = fc.record({
  labels: fc.record({
    [ZONE]: fc.constantFrom("z1", "z1", "z2", "z2", "z3", undefined),
    disk: fc.constantFrom("ssd", "hdd", undefined),
    gen: fc.constantFrom("1", "3", "new", undefined),
  }),
  spec: fc.record({ taints: sometimes(fc.tuple(taint), 4), unschedulable: sometimes(fc.constant(true), 10) }),
});

const existingPod = fc.record({
  namespace,
  labels: podLabels,
  node: fc.nat(),
  state: fc.constantFrom("running", "running", "running", "running", "terminating", "finished"),
  spec: fc.record({ containers, affinity: sometimes(fc.record({ podAntiAffinity: podTerms }), 8) }),
});

/** What the incoming pod's one claim is bound to, or waits for. */
const storage = fc.oneof(
  fc.record({ volumeAffinity: nodeSelector }),
  fc.record({ volumeZone: fc.constantFrom("z1", "z2") }),
  fc.record({ classZones: fc.subarray(["z1", "z2", "z3"], { minLength: 1, maxLength: 2 }) }),
);

/** Through JSON, which drops what is undefined. */
export const question: fc.Arbitrary<any> = fc
  .record({
    nodes: fc.array(node, { minLength: 4, maxLength: 6 }),
    pods: fc.array(existingPod, { minLength: 3, maxLength: 9 }),
    storage: sometimes(storage, 4),
    incoming: fc.record({
      namespace,
      labels: podLabels,
      spec: fc.record({
        containers,
        initContainers: sometimes(initContainers, 3),
        nodeSelector: sometimes(fc.constant({ disk: "ssd" }), 10),
        tolerations: sometimes(oneOrTwo(toleration)),
        topologySpreadConstraints: sometimes(
          fc.uniqueArray(spread, { minLength: 1, maxLength: 2, selector: (it) => it.topologyKey }),
        ),
        affinity: fc.record({
          nodeAffinity: sometimes(fc.record({ [REQUIRED]: nodeSelector }), 4),
          podAffinity: sometimes(podTerms, 5),
          podAntiAffinity: sometimes(podTerms, 4),
        }),
      }),
    }),
  })
  .map((value) => JSON.parse(JSON.stringify(value)));
