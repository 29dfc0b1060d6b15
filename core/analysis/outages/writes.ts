// What happens to writes in one layout under one failure.
import { sum } from "../../collections";
import type { Outage } from "../results";
import { canConfirm, canMissCommits, needsNewList, type Synchrony, standbysOf } from "./replication";
import type { Toll } from "./tolls";

export interface Circumstances {
  readonly sync?: Synchrony;
  readonly checksIsolation: boolean;
  readonly isCutOff: boolean;
  readonly apiSurvives: boolean;
  /** Whether the operator and the Cluster's plugins run, sooner or later. */
  readonly operatorSurvives: boolean;
}

export interface Fate extends Pick<Outage, "writes" | "because" | "copiesLeft" | "canLoseAcknowledgedWrites"> {
  /** Whether writes that continue must first wait for the operator. */
  readonly pauses?: boolean;
}

type Course = Pick<Fate, "writes" | "because" | "pauses"> & { readonly promotes?: boolean };

function stop(because: string): Course {
  return { writes: "stop", because };
}

function withPrimary(
  toll: Toll,
  lost: number,
  { sync, checksIsolation, apiSurvives, operatorSurvives }: Circumstances,
): Course {
  if (!apiSurvives && lost > 0 && checksIsolation) {
    return stop("The primary reaches neither the API nor all its replicas, so it stops itself.");
  }
  const standbys = sync && standbysOf(sync, toll, toll.own, false);
  if (sync && standbys && needsNewList(sync, standbys)) {
    if (!canConfirm(sync, standbys)) return stop("Too few synchronous standbys are left, so commits wait.");
    if (!apiSurvives || !operatorSurvives)
      return stop("Commits wait for a lost standby, and the operator cannot drop it.");
    return { writes: "continue", pauses: true, because: "Commits wait until the operator drops the lost standby." };
  }
  const because = apiSurvives
    ? "The primary is not affected."
    : "The primary runs on, but nothing can fail over without the API.";
  return { writes: "continue", because };
}

function withoutPrimary(toll: Toll, { sync, apiSurvives, operatorSurvives }: Circumstances): Course {
  const survivors = [toll.own, ...toll.others].filter(({ pods, lost }) => lost < pods);
  if (survivors.length === 0) return stop("No instance is left.");
  if (!apiSurvives) return stop("etcd has no quorum, so nothing can promote a replica.");
  if (!operatorSurvives) return stop("The operator or its plugin is down, so nothing promotes a replica.");
  if (sync?.hasFailoverQuorum && canMissCommits(sync, standbysOf(sync, toll, toll.own, true))) {
    return stop("The failover quorum refuses to promote a replica that may lack confirmed commits.");
  }
  if (sync && survivors.some((board) => !canConfirm(sync, standbysOf(sync, toll, board, false)))) {
    return {
      ...stop("A replica is promoted, but too few synchronous standbys are left, so commits wait."),
      promotes: true,
    };
  }
  return { writes: "fail-over", promotes: true, because: "The operator promotes a replica." };
}

export function fateOf(toll: Toll, circumstances: Circumstances): Fate {
  const { sync, isCutOff } = circumstances;
  const boards = [toll.own, ...toll.others];
  const lost = sum(boards.map((board) => board.lost));
  const copiesLeft = sum(boards.map(({ pods }) => pods)) - lost;
  if (toll.own.lost === 0)
    return { ...withPrimary(toll, lost, circumstances), copiesLeft, canLoseAcknowledgedWrites: false };
  const { promotes = false, ...course } = withoutPrimary(toll, circumstances);
  const canMiss = !sync || copiesLeft === 0 || canMissCommits(sync, standbysOf(sync, toll, toll.own, true));
  // A primary that is only cut off keeps its disk, so its last commits are lost only if another takes its place.
  return { ...course, copiesLeft, canLoseAcknowledgedWrites: canMiss && (promotes || !isCutOff) };
}

const GRAVITY: Readonly<Record<Fate["writes"], number>> = { continue: 0, "fail-over": 2, stop: 3 };

function gravity({ writes, pauses }: Fate): number {
  return GRAVITY[writes] + Number(pauses === true);
}

export function worseOf(a: Fate, b: Fate): Fate {
  return {
    ...(gravity(b) > gravity(a) ? b : a),
    copiesLeft: Math.min(a.copiesLeft, b.copiesLeft),
    canLoseAcknowledgedWrites: a.canLoseAcknowledgedWrites || b.canLoseAcknowledgedWrites,
  };
}
