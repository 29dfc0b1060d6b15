import { rmSync } from "node:fs";
import { join } from "node:path";
import type { PersistentVolume, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import type { StorageClass } from "kubernetes-types/storage/v1";
import { HOSTNAME_LABEL } from "../../core/kubernetes/labels";
import { nameOf } from "../../core/kubernetes/objects";
import { type Api, corePath, ignoring } from "../api";
import { makeFolder } from "../folders";
import { reconciler } from "../waiting";

const provisioner = "boardwise.lab/local";
const provisionedBy = "pv.kubernetes.io/provisioned-by";
export const defaultStorageClass = "local-path";

/** Whatever its name, each class of the lab gives a folder on the node that the scheduler picks. */
export function storageClass(name: string): StorageClass {
  const annotations = { "storageclass.kubernetes.io/is-default-class": String(name === defaultStorageClass) };
  return {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name, annotations },
    provisioner,
    volumeBindingMode: "WaitForFirstConsumer",
    allowVolumeExpansion: true,
  };
}

function volumeFor({ metadata, spec }: PersistentVolumeClaim, node: string, folder: string): PersistentVolume {
  const name = `pvc-${metadata?.uid}`;
  const onNode = { key: HOSTNAME_LABEL, operator: "In", values: [node] };
  return {
    metadata: { name, annotations: { [provisionedBy]: provisioner } },
    spec: {
      claimRef: { namespace: metadata?.namespace, name: metadata?.name, uid: metadata?.uid },
      storageClassName: spec?.storageClassName,
      accessModes: spec?.accessModes,
      capacity: spec?.resources?.requests,
      persistentVolumeReclaimPolicy: "Delete",
      local: { path: makeFolder(folder, name) },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
    },
  };
}

/** Makes, grows and deletes the volumes of the lab's storage classes, as folders in `folder`. */
export function startProvisioner(api: Api, folder: string): void {
  let claims: PersistentVolumeClaim[] = [];
  let volumes: PersistentVolume[] = [];

  async function serve(claim: PersistentVolumeClaim): Promise<void> {
    const annotations = claim.metadata?.annotations ?? {};
    if (annotations["volume.kubernetes.io/storage-provisioner"] !== provisioner) return;
    const node = annotations["volume.kubernetes.io/selected-node"];
    const capacity = claim.spec?.resources?.requests;
    if (node && !claim.spec?.volumeName) {
      await api.create(corePath("persistentvolumes"), volumeFor(claim, node, folder)).catch(ignoring(409));
    } else if (claim.status?.phase === "Bound" && claim.status.capacity?.storage !== capacity?.storage) {
      await api.patch(corePath("persistentvolumes", { name: claim.spec?.volumeName }), { spec: { capacity } });
      await api.patch(`${corePath("persistentvolumeclaims", claim.metadata)}/status`, { status: { capacity } });
    }
  }

  async function reclaim(volume: PersistentVolume): Promise<void> {
    const isOurs = volume.metadata?.annotations?.[provisionedBy] === provisioner;
    const isUnwanted = volume.status?.phase === "Released" && volume.spec?.persistentVolumeReclaimPolicy === "Delete";
    if (!isOurs || !isUnwanted || volume.metadata?.deletionTimestamp) return;
    rmSync(join(folder, nameOf(volume)), { recursive: true, force: true });
    await api.delete(corePath("persistentvolumes", volume.metadata)).catch(ignoring(404));
  }

  // A failure is an API outage, or an object that changed meanwhile. The next run sees to both.
  const sync = reconciler(
    async () => void (await Promise.all([...claims.map(serve), ...volumes.map(reclaim)])),
    () => {},
  );
  api.watch<PersistentVolumeClaim>(corePath("persistentvolumeclaims"), (latest) => {
    claims = latest;
    sync();
  });
  api.watch<PersistentVolume>(corePath("persistentvolumes"), (latest) => {
    volumes = latest;
    sync();
  });
}
