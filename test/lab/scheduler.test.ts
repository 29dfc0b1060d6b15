import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Scheduler } from "../../core/scheduler/scheduler";
import { corePath } from "../../lab/api";
import { NAMESPACES, question } from "../scheduler/arbitraries";
import { edit, object } from "../support/live";
import { worldOf } from "../support/stacks";
import { type ControlPlane, startControlPlane } from "./support";

const SEED = Number(process.env.SEED ?? Date.now() % 1_000_000);
const CASES = Number(process.env.CASES ?? 60);
const ZONE = "topology.kubernetes.io/zone";
const SIZE = { accessModes: ["ReadWriteOnce"] };
const AT_ONCE = { gracePeriodSeconds: 0 };

/** Each node alone offers this resource. Asking for it pins a pod without touching what the other filters count. */
function ticketOf(node: string) {
  return `example.com/${node}`;
}

function pathOf({ kind, metadata }, name?: string) {
  if (kind === "StorageClass") return "/apis/storage.k8s.io/v1/storageclasses";
  return corePath(`${kind.toLowerCase()}s`, { namespace: metadata.namespace, name });
}

function nodesOf({ nodes }, id) {
  return nodes.map(({ labels, spec }, index) => {
    const name = `${id}-n${index}`;
    const allocatable = { cpu: "3", memory: "4Gi", pods: "4", [ticketOf(name)]: "1" };
    const metadata = { labels: { ...labels, "kubernetes.io/hostname": name } };
    return object("v1", "Node", name, { metadata, spec, status: { allocatable, capacity: allocatable } });
  });
}

function podOf({ namespace, labels, spec }, name) {
  return object("v1", "Pod", `${namespace}/${name}`, { metadata: { labels }, spec });
}

function storageOf({ storage, incoming }, name) {
  if (!storage) return [];
  const { volumeAffinity, volumeZone, classZones } = storage;
  const claim = object("v1", "PersistentVolumeClaim", `${incoming.namespace}/${name}`, {
    spec: { ...SIZE, storageClassName: name, resources: { requests: { storage: "1Gi" } } },
  });
  if (classZones) {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: classZones }] }];
    const rest = { provisioner: "example.com/disks", volumeBindingMode: "WaitForFirstConsumer", allowedTopologies };
    return [object("storage.k8s.io/v1", "StorageClass", name, rest), claim];
  }
  const volume = object("v1", "PersistentVolume", name, {
    metadata: { labels: volumeZone && { [ZONE]: volumeZone } },
    spec: {
      ...SIZE,
      capacity: { storage: "1Gi" },
      hostPath: { path: "/data" },
      nodeAffinity: volumeAffinity && { required: volumeAffinity },
    },
  });
  return [
    volume,
    edit(claim, {
      metadata: { annotations: { "pv.kubernetes.io/bind-completed": "yes" } },
      spec: { volumeName: name },
    }),
  ];
}

function withClaim(pod, claimName) {
  return edit(pod, { spec: { volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] } });
}

describe(`the scheduler model beside kube-scheduler (SEED=${SEED})`, () => {
  let api: ControlPlane["api"];
  const create = (manifest) => api.create(pathOf(manifest), manifest);
  const remove = (manifest, options = AT_ONCE) => api.delete(pathOf(manifest, manifest.metadata.name), options);

  before(async () => {
    ({ api } = await startControlPlane());
    for (const [name, labels] of Object.entries(NAMESPACES)) {
      await create(
        object("v1", "Namespace", name, {
          metadata: { labels: { ...labels, "pod-security.kubernetes.io/enforce": "privileged" } },
        }),
      );
    }
  });

  /** With a claim that waits for its consumer, the scheduler's choice shows on the claim, and a provisioner must answer. */
  async function isScheduled(pod, waitingClaim?) {
    await create(pod);
    for (;;) {
      const { spec, status } = await api.get<any>(pathOf(pod, pod.metadata.name));
      const claim = waitingClaim && (await api.get<any>(pathOf(waitingClaim, waitingClaim.metadata.name)));
      const isChosen = Boolean(spec.nodeName ?? claim?.metadata.annotations?.["volume.kubernetes.io/selected-node"]);
      if (isChosen || status.conditions?.some(({ reason }) => reason === "Unschedulable")) {
        await remove(pod);
        // The scheduler holds the node for the pod until its next look at the claim, a second later.
        if (isChosen && claim) await sleep(1500);
        return isChosen;
      }
      await sleep(5);
    }
  }

  async function realAnswer(asked, nodes, pods) {
    for (const node of nodes) await create(node);
    for (const [index, pod] of pods.entries()) {
      await create(pod);
      const { state } = asked.pods[index];
      if (state === "terminating") await remove(pod, { gracePeriodSeconds: 3600 });
      if (state === "finished") await api.patch(`${pathOf(pod, pod.metadata.name)}/status`, { status: pod.status });
    }
    const probes = nodes.map(({ metadata: { name } }) => ({ name, storage: storageOf(asked, name) }));
    for (const manifest of probes.flatMap(({ storage }) => storage)) await create(manifest);
    // Pods reach the scheduler in order, but nodes and volumes come by watches of their own.
    await sleep(300);
    const feasible: string[] = [];
    for (const { name, storage } of probes) {
      let pod = podOf(asked.incoming, `${name}-probe`);
      const ticket = { name: "ticket", image: "app", resources: { limits: { [ticketOf(name)]: "1" } } };
      pod = edit(pod, { spec: { containers: [...pod.spec.containers, ticket] } });
      if (await isScheduled(asked.storage ? withClaim(pod, name) : pod, asked.storage?.classZones && storage[1]))
        feasible.push(name);
    }
    for (const manifest of [...pods, ...nodes]) await remove(manifest);
    return feasible;
  }

  it(`agrees on ${CASES} random cases`, async () => {
    const seen = { feasible: 0, rejected: 0 };
    for (const [index, asked] of fc.sample(question, { seed: SEED, numRuns: CASES }).entries()) {
      const id = `case${index}`;
      const nodes = nodesOf(asked, id);
      const pods = asked.pods.map((pod, serial) =>
        edit(podOf(pod, `${id}-p${serial}`), {
          spec: { nodeName: nodes[pod.node % nodes.length].metadata.name },
          status: { phase: pod.state === "finished" ? "Succeeded" : "Running" },
        }),
      );
      const stored = pods.map((pod, serial) =>
        asked.pods[serial].state === "terminating"
          ? edit(pod, { metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" } })
          : pod,
      );
      const namespaces = Object.entries(NAMESPACES).map(([name, labels]) =>
        object("v1", "Namespace", name, { metadata: { labels } }),
      );
      const world = worldOf([...stored, ...namespaces, ...storageOf(asked, id)], { nodes, nodesFrom: "cluster" });
      const incoming = podOf(asked.incoming, "incoming");
      const { feasible, rejected } = new Scheduler(world).schedule(asked.storage ? withClaim(incoming, id) : incoming);
      const real = await realAnswer(asked, nodes, pods);
      assert.deepEqual(
        feasible,
        real,
        `${id}: kube-scheduler says [${real}], the model [${feasible}] on ${JSON.stringify(asked)}`,
      );
      seen.feasible += feasible.length;
      seen.rejected += rejected.size;
    }
    assert.ok(seen.feasible > CASES / 2 && seen.rejected > CASES / 2, JSON.stringify(seen));
  });
});
