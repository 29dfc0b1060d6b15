// A Cluster's outages: each failure, with the primary on each board that can hold it.
import { entryOf, groupBy } from "../../collections";
import type { Cluster } from "../../postgres/api";
import { DEFAULT_DETECT_SECONDS, secondsWithoutWrites } from "../../postgres/timings";
import { OPERATORS } from "../../postgres/versions";
import type { World } from "../../world";
import { announcersOf } from "../addresses";
import { failoverPathOf, rolesNeededBy } from "../failover-path";
import { proofOf } from "../layouts/proof";
import { usableNodesOf } from "../layouts/space";
import { exposuresOf } from "../load-balancers";
import type { Outage } from "../results";
import { backupStoreOf } from "./backup-store";
import { apiSurvives, boardsByNode, everyNode, type Failure, failuresOf, NodeSet } from "./failures";
import { synchronyOf } from "./replication";
import { tollsOf } from "./tolls";
import { type Fate, fateOf, worseOf } from "./writes";

/** In a larger cluster, one node is reported for all those of its board that fare the same. */
export const MOST_NODES_LISTED = 32;

/** What a failure does around the Cluster. */
interface Setting extends Pick<Outage, "apiSurvives" | "operatorSurvives" | "backupsSurvive" | "addressAnswers"> {
  /** The longest that the failover path can be away. */
  readonly operatorAway: number;
}

const announcerSets = new WeakMap<readonly string[], NodeSet>();

function addressOf(world: World, cluster: Cluster): (failure: Failure) => boolean | null {
  const exposures = exposuresOf(world, cluster);
  const exposure =
    exposures.find(({ leadsTo }) => leadsTo === "primary") ?? exposures.find(({ leadsTo }) => leadsTo === "pooler");
  const announcers = exposure && announcersOf(world, exposure.service);
  if (!announcers) return () => null;
  const nodes = entryOf(announcerSets, announcers, () => new NodeSet(world, announcers));
  if (exposure.leadsTo === "pooler" || exposure.service.spec?.externalTrafficPolicy !== "Local") {
    return (failure) => nodes.left(failure) > 0;
  }
  // Only the primary's own node announces, so the address is sure to answer only if every place left to it can.
  const announcing = new Set(announcers);
  const mute = new NodeSet(
    world,
    usableNodesOf(proofOf(world, cluster).space).filter((node) => !announcing.has(node)),
  );
  return (failure) => nodes.left(failure) > 0 && mute.left(failure) === 0;
}

function settingsOf(world: World, cluster: Cluster): (failure: Failure) => Setting {
  const roles = rolesNeededBy(cluster);
  const path = failoverPathOf(world).filter(({ role }) => roles.includes(role));
  const isPathKnown = roles.every((role) => path.some((member) => member.role === role && member.doubts.length === 0));
  const store = backupStoreOf(world, cluster);
  const addressAnswers = addressOf(world, cluster);
  return (failure: Failure): Setting => {
    const hasApi = apiSurvives(world, failure);
    // The operator exits when it cannot renew its lease.
    const operatorAway = hasApi ? Math.max(0, ...path.map((member) => member.awayAfter(failure))) : Infinity;
    return {
      operatorAway,
      apiSurvives: hasApi,
      operatorSurvives: operatorAway === Infinity ? false : isPathKnown || null,
      backupsSurvive: store?.survives(failure) ?? null,
      addressAnswers: addressAnswers(failure),
    };
  };
}

function secondsOf(world: World, cluster: Cluster, failure: Failure, fate: Fate, operatorAway: number): number | null {
  const { detectSeconds, operatorVersion = `${OPERATORS[0].version}.0` } = world;
  if (fate.pauses) return (detectSeconds ?? DEFAULT_DETECT_SECONDS) + operatorAway;
  const nodesLost = everyNode(world).size - everyNode(world).left(failure);
  const seconds = secondsWithoutWrites(
    cluster.spec ?? {},
    { operatorVersion, detectSeconds },
    { writes: fate.writes, nodesLost },
  );
  return seconds ? seconds + operatorAway : seconds;
}

export function outagesOf(world: World, cluster: Cluster): Outage[] {
  const { layouts } = proofOf(world, cluster);
  if (!layouts.exhaustive) return [];
  const tolls = tollsOf(layouts);
  const sync = synchronyOf(cluster.spec ?? {}, world.topology.label);
  const checksIsolation = cluster.spec?.probes?.liveness?.isolationCheck?.enabled !== false;
  const settingOf = settingsOf(world, cluster);
  const all = failuresOf(world).map((failure) => ({ failure, setting: settingOf(failure) }));
  const alike =
    boardsByNode(world).size <= MOST_NODES_LISTED
      ? all.map((each) => [each])
      : [
          ...groupBy(
            all,
            ({ failure, setting }) =>
              `${failure.event} ${failure.board} ${tolls.kindOf(failure)} ${Object.values(setting)}`,
          ).values(),
        ];

  return alike.flatMap(([first, ...rest]) => {
    if (!first) return [];
    const { failure, setting } = first;
    const { operatorAway, ...survival } = setting;
    const circumstances = {
      sync,
      checksIsolation,
      isCutOff: failure.event === "board-cut-off",
      apiSurvives: setting.apiSurvives,
      operatorSurvives: setting.operatorSurvives !== false,
    };
    return tolls.boards.map((board): Outage => {
      const fate = tolls
        .of(failure, board)
        .map((toll) => fateOf(toll, circumstances))
        .reduce(worseOf);
      const isDelayed = operatorAway > 0 && (fate.pauses || fate.writes === "fail-over");
      return {
        event: failure.event,
        target: failure.target,
        ...(rest.length > 0 && { standsFor: rest.length + 1 }),
        primaryOn: board.name,
        writes: fate.writes,
        because: isDelayed
          ? `${fate.because} It or its plugin can first wait ${operatorAway} s on a dead node.`
          : fate.because,
        secondsWithoutWrites: secondsOf(world, cluster, failure, fate, operatorAway),
        copiesLeft: fate.copiesLeft,
        canLoseAcknowledgedWrites: fate.canLoseAcknowledgedWrites,
        ...survival,
      };
    });
  });
}
