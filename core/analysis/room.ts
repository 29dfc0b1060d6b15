// Whether the declared instances fit on the real nodes, and how many more would.
import type { Node, PodSpec, ResourceRequirements } from "kubernetes-types/core/v1";
import { entryOf, groupBy, sum } from "../collections";
import { nameOf, namespaceOf, subjectOf } from "../kubernetes/objects";
import { formatBytes, formatCores } from "../kubernetes/quantity";
import { isNodeDown } from "../live/status";
import type { Cluster } from "../postgres/api";
import { enabledPlugins, instanceCount, instancePod, objectStoreName } from "../postgres/pods";
import { admits } from "../scheduler/node-filters";
import { podRequests } from "../scheduler/resources";
import { boardLabels } from "../stack/nodes";
import { findObject, objectsOf, perWorld, type World } from "../world";
import { declaredSplit } from "./declared-split";
import { freeOf, nodeUses } from "./headroom";
import { type Instance, instancesOf } from "./instances";
import { observedOf } from "./observed";

/** In millicores and bytes. */
export interface Size {
  readonly cpu: number;
  readonly memory: number;
}

/** What the backup sidecar has been reported to use during a backup. It requests nothing by default. */
const SIDECAR_PEAK: Size = { cpu: 900, memory: 350 * 2 ** 20 };
const DEFAULT_INSTANCE: Size = { cpu: 1000 + SIDECAR_PEAK.cpu, memory: 2 ** 30 + SIDECAR_PEAK.memory };

export interface Shortage {
  /** Unset where the Cluster's instances may be on any board. */
  readonly board?: string;
  readonly needed: number;
  readonly nodesWithRoom: number;
  /** Nodes that could take an instance, were they not too full. */
  readonly full: readonly string[];
}

export interface Room {
  /** Unset for the default instance, which is measured where the stack declares no Cluster. */
  readonly subject?: string;
  readonly size: Size;
  readonly hasSidecar: boolean;
  readonly instances: number;
  /** Instances that are not on a node yet. */
  readonly toPlace: number;
  readonly shortages: readonly Shortage[];
  /** Nodes whose instance is declared larger than it runs, and which lack the difference. */
  readonly outgrown: readonly string[];
  /** Where an instance would find no other node with room, if its own went. */
  readonly shortagesWithNodeGone: readonly Shortage[];
  /** Further instances of this size, by board, once every declared one is placed. */
  readonly more: Readonly<Record<string, number>>;
  readonly moreWithNodeGone: number;
}

interface Space {
  readonly name: string;
  readonly board: string;
  readonly node: Node;
  cpu: number;
  memory: number;
  pods: number;
}

/** Nodes get the labels that the stack would set, as room is often asked for before the first `up`. */
function spacesOf(world: World): Space[] {
  const { topology } = world;
  const labels = new Map(topology.boards.map((board) => [board.name, boardLabels(topology, board)]));
  const intended = new Map(world.nodes.map((node) => [nameOf(node), node]));
  return nodeUses(observedOf(world)).flatMap(({ name, board, freePodSlots: pods, ...use }) => {
    const [cpu, memory, real] = [freeOf(use.cpu), freeOf(use.memory), intended.get(name) ?? use.node];
    if (board === undefined || cpu === undefined || memory === undefined) return [];
    if (real.spec?.unschedulable || isNodeDown(real)) return [];
    const node = { ...real, metadata: { name, labels: { ...real.metadata?.labels, ...labels.get(board) } } };
    return [{ name, board, node, cpu, memory, pods }];
  });
}

function capacityOf(space: Space, size: Size): number {
  const fitting = Math.min(space.cpu / (size.cpu || 1), space.memory / (size.memory || 1), space.pods);
  return Math.max(Math.floor(fitting), 0);
}

function requestsFor(resources: ResourceRequirements | undefined): Size {
  const { cpu = 0, memory = 0 } = podRequests({ containers: [{ name: "postgres", resources }] });
  return { cpu, memory };
}

function sizeOf(world: World, cluster: Cluster): Size {
  const own = requestsFor(cluster.spec?.resources);
  const store = findObject(world, "ObjectStore", objectStoreName(cluster) ?? "", namespaceOf(cluster));
  const requested = podRequests(instancePod(cluster, 1, store).spec);
  const peak = enabledPlugins(cluster).length > 0 ? SIDECAR_PEAK : { cpu: 0, memory: 0 };
  const worst = (resource: keyof Size): number => Math.max(own[resource] + peak[resource], requested[resource] ?? 0);
  return { cpu: worst("cpu"), memory: worst("memory") };
}

/** Takes what an instance needs beyond what it requests today. Gives its node's name if that is too much. */
function grow(cluster: Cluster, { pod, node }: Instance, allowed: readonly Space[]): string[] {
  const [declared, current] = [cluster.spec?.resources, pod?.spec?.containers?.[0]?.resources].map(requestsFor);
  const space = allowed.find(({ name }) => name === node);
  if (!space || !declared || !current) return [];
  const grown = (["cpu", "memory"] as const).filter((resource) => declared[resource] > current[resource]);
  for (const resource of grown) space[resource] -= declared[resource] - current[resource];
  return grown.some((resource) => space[resource] < 0) ? [space.name] : [];
}

type Placed = Pick<Room, "toPlace" | "outgrown" | "shortages" | "shortagesWithNodeGone">;

/** Takes the room that the missing instances need. Those that run are in their nodes' requests already. */
function place(world: World, cluster: Cluster, size: Size, allowed: readonly Space[]): Placed {
  const running = instancesOf(observedOf(world), cluster).filter(({ node }) => node !== undefined);
  const taken = new Set(running.map(({ node }) => node));
  const split = declaredSplit(world.topology, cluster) ?? new Map([[undefined, instanceCount(cluster)]]);
  const toPlace = Math.max(instanceCount(cluster) - running.length, 0);
  const outgrown = running.flatMap((instance) => grow(cluster, instance, allowed));
  const [shortages, shortagesWithNodeGone]: [Shortage[], Shortage[]] = [[], []];
  for (const [board, wanted] of split) {
    const there = running.filter((instance) => board === undefined || instance.board === board).length;
    const needed = Math.min(Math.max(wanted - there, 0), toPlace);
    const others = allowed.filter((space) => (board === undefined || space.board === board) && !taken.has(space.name));
    const roomy = others.filter((space) => capacityOf(space, size) > 0);
    if (roomy.length <= needed) {
      const full = others.filter((space) => capacityOf(space, size) === 0).map(({ name }) => name);
      (roomy.length < needed ? shortages : shortagesWithNodeGone).push({
        board,
        needed,
        nodesWithRoom: roomy.length,
        full,
      });
    }
    const chosen = needed > 0 ? roomy.sort((a, b) => capacityOf(b, size) - capacityOf(a, size)).slice(0, needed) : [];
    for (const space of chosen) {
      space.cpu -= size.cpu;
      space.memory -= size.memory;
      space.pods -= 1;
    }
  }
  return { toPlace, outgrown, shortages, shortagesWithNodeGone };
}

function spare(allowed: readonly Space[], size: Size): Pick<Room, "more" | "moreWithNodeGone"> {
  const byBoard = [...groupBy(allowed, ({ board }) => board)];
  const more = new Map(byBoard.map(([board, spaces]) => [board, sum(spaces.map((space) => capacityOf(space, size)))]));
  const roomiest = allowed.reduce((most, space) => Math.max(most, capacityOf(space, size)), 0);
  return { more: Object.fromEntries(more), moreWithNodeGone: sum(more.values()) - roomiest };
}

/** One entry for each declared Cluster. None where what the nodes have free is unknown. */
export const roomOf = perWorld((world): Room[] => {
  const uses = nodeUses(observedOf(world));
  if (uses.length === 0 || uses.some(({ cpu, memory }) => freeOf(cpu) === undefined || freeOf(memory) === undefined))
    return [];
  const spaces = spacesOf(world);
  const allowedBy = new Map<string, Space[]>();
  const allowedFor = (spec?: PodSpec): Space[] =>
    entryOf(allowedBy, JSON.stringify([spec?.nodeSelector, spec?.affinity?.nodeAffinity, spec?.tolerations]), () =>
      spaces.filter(({ node }) => admits(node, spec)),
    );
  const clusters = objectsOf(world, "Cluster")
    .map((cluster) => ({ cluster, size: sizeOf(world, cluster), allowed: allowedFor(instancePod(cluster).spec) }))
    .sort((a, b) => b.size.memory - a.size.memory)
    .map((entry) => ({ ...entry, placed: place(world, entry.cluster, entry.size, entry.allowed) }));
  if (clusters.length === 0) {
    const nothing = { instances: 0, toPlace: 0, outgrown: [], shortages: [], shortagesWithNodeGone: [] };
    return [{ size: DEFAULT_INSTANCE, hasSidecar: true, ...nothing, ...spare(allowedFor(), DEFAULT_INSTANCE) }];
  }
  return clusters.map(({ cluster, size, allowed, placed }) => ({
    subject: subjectOf(cluster),
    size,
    hasSidecar: enabledPlugins(cluster).length > 0,
    instances: instanceCount(cluster),
    ...placed,
    ...spare(allowed, size),
  }));
});

export function describeSize({ size, hasSidecar }: Room): string {
  const sidecar = hasSidecar ? " with its backup sidecar at its peak" : "";
  return `${formatCores(size.cpu / 1000)} CPU and ${formatBytes(size.memory)}${sidecar}`;
}
