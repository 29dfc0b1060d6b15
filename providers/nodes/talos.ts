// Labels and controller manager flags, in the node's live machine config.
import { UserError } from "../../core/errors";
import type { Labels } from "../../core/kubernetes/objects";
import { claimedValues, differing, isEmpty, settle } from "../../core/talos/claims";
import { type Changes, patchFor, readSection } from "../../core/talos/documents";
import { labelObstacle, type MachineConfig, writeObstacle } from "../../core/talos/obstacles";
import { TalosNode } from "../../io/talosctl";
import { NodeAwayError } from "../../io/talosctl-errors";
import { waitUntil } from "../../io/waiting";
import { shownLabels } from "./kubernetes";
import { type NodeClaims, type NodeInputs, warn, warnOfKept } from "./state";

const LABEL_SECONDS = 60;
const RESTART_SECONDS = 180;

function talosNode({ node, address, talos }: NodeInputs): TalosNode {
  return new TalosNode(node, address, talos);
}

function labelsNotShown({ node }: NodeInputs): string {
  return (
    `The Node object of ${node} does not match its machine config after ${LABEL_SECONDS} s. A taint in a worker's ` +
    "config blocks all its labels, as does a Kubernetes API that is down. " +
    "Look for NodeApplyController in `talosctl logs controller-runtime`."
  );
}

/** talosctl merges an empty value as no change, so such a label is deleted first, within the same upload. */
function patchesFor({ documents }: MachineConfig, labels: Changes, flags: Changes): object[][] {
  const current = readSection(documents, "labels");
  const emptied = Object.keys(labels).filter((key) => labels[key] === "" && Object.hasOwn(current, key));
  const deletions = Object.fromEntries(emptied.map((key) => [key, null]));
  return [patchFor(documents, { labels: deletions }), patchFor(documents, { labels, flags })].filter(
    (patch) => patch.length > 0,
  );
}

/** A config generated from the user's repository would otherwise undo the change. */
function tellWhatToCommit({ node, viaTalos }: NodeInputs, { documents }: MachineConfig): void {
  const patch = patchFor(documents, viaTalos).map((document) => JSON.stringify(document));
  console.error(
    patch.length > 0
      ? `Patched ${node}. Commit this to its Talos patches (\`boardwise render --out DIR\` writes the files): ${patch.join(" and ")}`
      : `Patched ${node}. Remove Boardwise's patch for it from your Talos patches too.`,
  );
}

async function awaitControllerManager(machine: TalosNode, node: string, oldStart?: string): Promise<void> {
  await waitUntil(
    async () => {
      const pod = await machine.controllerManager();
      return pod?.isReady === true && pod.startedAt !== oldStart;
    },
    RESTART_SECONDS,
    `The controller manager on ${node} is not ready with its new flags after ${RESTART_SECONDS} s. ` +
      "Later control-plane nodes were not touched. See `talosctl get staticpodstatus`.",
  );
}

async function settleLiveConfig(inputs: NodeInputs, claims: NodeClaims): Promise<void> {
  const { node, viaTalos } = inputs;
  const machine = talosNode(inputs);
  const [status, bootId, controllerManager] = await Promise.all([
    machine.status(),
    machine.bootId(),
    isEmpty(viaTalos.flags, claims.flags) ? undefined : machine.controllerManager(),
  ]);
  const config = await machine.config();
  const labels = settle(readSection(config.documents, "labels"), viaTalos.labels, claims.talosLabels);
  const flags = settle(readSection(config.documents, "flags"), viaTalos.flags, claims.flags);
  const mustWrite = !isEmpty(labels.changes, flags.changes);
  const obstacle = (mustWrite && writeObstacle(inputs, config)) || labelObstacle(inputs, config, status);
  if (obstacle) throw new UserError(obstacle);

  if (mustWrite) {
    // The upload may arrive even if its answer does not.
    claims.talosLabels = { ...labels.claims, ...claims.talosLabels };
    claims.flags = { ...flags.claims, ...claims.flags };
    await machine.patch(patchesFor(config, labels.changes, flags.changes));
    await readBack(machine, inputs, claims);
    tellWhatToCommit(inputs, config);
  }
  claims.talosLabels = labels.claims;
  claims.flags = flags.claims;
  warnOfKept(node, "label", labels.kept);
  warnOfKept(node, "controller manager flag", flags.kept);

  const deleted = Object.keys(labels.changes).filter((key) => labels.changes[key] === null);
  await waitUntil(
    async () => {
      const shown = await machine.status();
      return (
        differing(shown.labels, viaTalos.labels).length === 0 && !deleted.some((key) => shown.ownedLabels.includes(key))
      );
    },
    LABEL_SECONDS,
    labelsNotShown(inputs),
  );
  if (controllerManager) {
    await awaitControllerManager(machine, node, isEmpty(flags.changes) ? undefined : controllerManager.startedAt);
  }
  if (mustWrite && (await machine.bootId()) !== bootId) {
    throw new UserError(`${node} rebooted while it was being patched. Check that it is healthy, then run again.`);
  }
}

/** Talos has no compare-and-swap, so another writer can overwrite a patch that succeeded. */
async function readBack(machine: TalosNode, { node, viaTalos }: NodeInputs, claims: NodeClaims): Promise<void> {
  const { documents } = await machine.config();
  const labels = settle(readSection(documents, "labels"), viaTalos.labels, claims.talosLabels);
  const flags = settle(readSection(documents, "flags"), viaTalos.flags, claims.flags);
  if (!isEmpty(labels.changes, flags.changes)) {
    throw new UserError(
      `The patch to ${node} did not hold. Make sure that nothing else writes its config, then run again.`,
    );
  }
}

/** Whether Kubernetes shows that a node which does not answer has nothing to be written. */
async function needsNothing(inputs: NodeInputs, claims: NodeClaims): Promise<boolean> {
  const { labels, flags } = inputs.viaTalos;
  const shown: Labels | undefined = await shownLabels(inputs).catch(() => undefined);
  return (
    shown !== undefined &&
    isEmpty(
      settle(shown, labels, claims.talosLabels).changes,
      settle(claimedValues(claims.flags), flags, claims.flags).changes,
    )
  );
}

/** The config was replaced whole, so all that is left is to see the labels arrive. */
async function awaitSuppliedConfig(inputs: NodeInputs, claims: NodeClaims): Promise<void> {
  const { labels, flags } = inputs.viaTalos;
  claims.talosLabels = settle({}, labels, {}).claims;
  claims.flags = settle({}, flags, {}).claims;
  if (isEmpty(labels)) return;
  await waitUntil(
    async () => differing(await shownLabels(inputs), labels).length === 0,
    LABEL_SECONDS,
    labelsNotShown(inputs),
  );
}

/** Returns what could not be checked. */
export async function settleThroughTalos(inputs: NodeInputs, claims: NodeClaims): Promise<string[]> {
  if (isEmpty(inputs.viaTalos.labels, inputs.viaTalos.flags, claims.talosLabels, claims.flags)) return [];
  const before = { ...claims };
  try {
    await (inputs.isConfigSupplied ? awaitSuppliedConfig : settleLiveConfig)(inputs, claims);
    return [];
  } catch (error) {
    const isUntouched = claims.talosLabels === before.talosLabels;
    if (!(error instanceof NodeAwayError && isUntouched && (await needsNothing(inputs, claims)))) throw error;
    warn(`${error.message} Its Node object has the labels. Its machine config was not checked.`);
    return ["the machine config was not checked"];
  }
}

export async function talosDrift(inputs: NodeInputs): Promise<string[]> {
  const { labels, flags } = inputs.viaTalos;
  if (inputs.isConfigSupplied || isEmpty(labels, flags)) return [];
  const machine = talosNode(inputs);
  const [{ documents }, status] = await Promise.all([machine.config(), machine.status()]);
  const inConfig = differing(readSection(documents, "labels"), labels);
  const onNode = differing(status.labels, labels).filter((key) => !inConfig.includes(key));
  return [
    ...inConfig.map((key) => `the label ${key} differs in the machine config`),
    ...onNode.map((key) => `the label ${key} differs on the Node`),
    ...differing(readSection(documents, "flags"), flags).map((key) => `the controller manager flag ${key} differs`),
  ];
}
