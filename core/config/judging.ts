import * as z from "zod";
import { nonEmpty } from "./fields";

export const RULE_NAMES = [
  "schedulable",
  "survives-board-loss",
  "distinct-nodes",
  "home-majority",
  "valid-cluster",
  "talos-no-reboot",
  "talos-labels",
  "archive-reuse",
  "selector-scope",
  "isolated-primary",
  "drainable",
  "data-protected",
  "backup-configured",
  "backup-schedule",
  "backup-region",
  "failover-path",
  "service-reachable",
  "groups-separate",
  "safe-change",
  "labels-match",
  "layout-matches",
  "primary-at-home",
  "headroom",
  "replicas-streaming",
  "backup-health",
  "workload-risk",
  "address-announced",
  "cluster-fits",
] as const;

// YAML 1.1 readers turn a bare `off` into false.
const level = z.union([z.enum(["error", "warning", "off"]), z.literal(false).transform(() => "off" as const)]);

export const rulesSchema = z.strictObject(Object.fromEntries(RULE_NAMES.map((name) => [name, level.optional()])));

export const waiversSchema = z.array(
  z.strictObject({
    rule: z.enum(RULE_NAMES),
    subject: nonEmpty.describe("Such as Cluster/staging/pg. `*` stands for any text."),
    reason: nonEmpty,
  }),
);

/** How the user wants the rules applied. */
export interface RuleSettings {
  readonly rules: z.output<typeof rulesSchema>;
  readonly waivers: z.output<typeof waiversSchema>;
}
