// Which nodes a live volume ties its pod to.
import type { Node, NodeSelectorTerm, PersistentVolume, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import { nameOf, namespaceOf } from "../kubernetes/objects";
import { findObject, perWorld, type World } from "../world";

export interface Volume {
  readonly claim: PersistentVolumeClaim;
  /** Unset while the claim is unbound, or where PersistentVolumes were not read. */
  readonly volume?: PersistentVolume;
  /** The only nodes that can use it. Unset if any can, or if that is not known. */
  readonly pinnedTo?: readonly string[];
}

const nodesByLabel = perWorld((): Map<string, Map<string | undefined, Node[]>> => new Map());

function nodesWith(world: World, key: string, value: string): readonly Node[] {
  let byValue = nodesByLabel(world).get(key);
  if (!byValue) {
    byValue = new Map();
    for (const node of world.nodes) {
      const own = node.metadata?.labels?.[key];
      if (!byValue.get(own)?.push(node)) byValue.set(own, [node]);
    }
    nodesByLabel(world).set(key, byValue);
  }
  return byValue.get(value) ?? [];
}

/** Nearly every term names its nodes, so few of a large cluster's need a look. */
function candidatesFor(world: World, term: NodeSelectorTerm): readonly Node[] {
  const named = term.matchExpressions?.find(({ operator }) => operator === "In");
  return named ? (named.values ?? []).flatMap((value) => nodesWith(world, named.key, value)) : world.nodes;
}

/** The nodes that meet any of the terms. */
export function nodesMatching(world: World, terms: readonly NodeSelectorTerm[]): string[] {
  return [...new Set(terms.flatMap((term) => candidatesFor(world, term)).map(nameOf))];
}

export function volumeOf(world: World, claim: PersistentVolumeClaim): Volume {
  const volume = findObject(world, "PersistentVolume", claim.spec?.volumeName ?? "");
  const terms = volume?.spec?.nodeAffinity?.required?.nodeSelectorTerms;
  return { claim, volume, pinnedTo: terms && nodesMatching(world, terms) };
}

export function volumesOfPod(world: World, pod: Pod): Volume[] {
  return (pod.spec?.volumes ?? []).flatMap(({ persistentVolumeClaim: source }) => {
    const claim = source && findObject(world, "PersistentVolumeClaim", source.claimName, namespaceOf(pod));
    return claim ? [volumeOf(world, claim)] : [];
  });
}
