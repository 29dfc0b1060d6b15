// What Boardwise sets on each node, through which API, and in what order.
import type { Taint } from "kubernetes-types/core/v1";
import type { Stack } from "../config/stack";
import type { Labels } from "../kubernetes/objects";
import { type NodeIntent, nodeIntents } from "../stack/nodes";
import { workerMaySet } from "./restriction";

export type NodeStack = Pick<Stack, "topology" | "failover">;

export interface NodeSettings {
  readonly node: string;
  readonly address: string;
  readonly board: string;
  readonly isControlPlane: boolean;
  /** The key of its board's marker. */
  readonly marker: string;
  /** Set in the machine config. `flags` are the controller manager's. */
  readonly viaTalos: { readonly labels: Labels; readonly flags: Labels };
  /** Set on the Node object. Taints are as `taintValues` gives them. */
  readonly viaKubernetes: { readonly labels: Labels; readonly taints: Labels };
}

/** A Node may hold one taint for each key and effect. */
export function taintId({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}

export function taintValues(taints: readonly Taint[]): Labels {
  return Object.fromEntries(taints.map((taint) => [taintId(taint), taint.value ?? ""]));
}

function controllerManagerFlags({ detectSeconds }: NodeStack["failover"]): Labels {
  return detectSeconds === undefined ? {} : { "node-monitor-grace-period": `${detectSeconds}s` };
}

/** A mistake shows first where it costs least: boards without the control plane, then workers, then the rest. */
function inSafeOrder(intents: readonly NodeIntent[]): NodeIntent[] {
  const controlPlaneBoards = new Set(intents.filter((node) => node.isControlPlane).map((node) => node.board));
  const risk = (node: NodeIntent): number => Number(node.isControlPlane) + Number(controlPlaneBoards.has(node.board));
  return intents.toSorted((a, b) => risk(a) - risk(b));
}

/** Every listed node, in the order in which they are changed. */
export function nodeSettings({ topology, failover }: NodeStack): NodeSettings[] {
  const runsTalos = topology.labelThrough === "talos";
  const markers = new Map(topology.boards.map(({ name, marker }) => [name, marker]));
  return inSafeOrder(nodeIntents(topology)).map(({ name, address, board, isControlPlane, labels, taints }) => {
    const labelsSetBy = (talos: boolean): Labels =>
      Object.fromEntries(
        Object.entries(labels).filter(([key]) => talos === (runsTalos && (isControlPlane || workerMaySet(key)))),
      );
    return {
      node: name,
      address,
      board,
      isControlPlane,
      marker: markers.get(board) as string,
      viaTalos: {
        labels: labelsSetBy(true),
        flags: runsTalos && isControlPlane ? controllerManagerFlags(failover) : {},
      },
      viaKubernetes: { labels: labelsSetBy(false), taints: taintValues(taints) },
    };
  });
}
