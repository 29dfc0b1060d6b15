import type { Source, World } from "./world";

export type Severity = "error" | "warning" | "info";

/** What a rule objects to: the numbers, and the next step. */
export interface Problem {
  /** As `subjectOf` names it. */
  readonly subject: string;
  readonly problem: string;
  readonly fix: string;
  /** Caps the rule's severity: for a lesser form of the fault, or for what could not be checked. */
  readonly atMost?: Exclude<Severity, "error">;
  /** The field at fault, such as `["spec", "affinity"]`, so that a finding can give its line. */
  readonly field?: readonly (string | number)[];
}

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly subject: string;
  readonly problem: string;
  readonly fix: string;
  readonly source?: Source;
  /** The waiver's reason. A waived finding stays in the report, as `info`. */
  readonly waived?: string;
}

/** Resource rules need one resource and the topology, stack rules several, and live rules a running cluster. */
export type Scope = "resource" | "stack" | "live";

export interface Rule {
  readonly name: string;
  /** One sentence on what holds when the rule is silent. */
  readonly description: string;
  readonly scope: Scope;
  readonly severity: Exclude<Severity, "info">;
  readonly check: (world: World) => Problem[];
}

export function hasError(findings: readonly Finding[]): boolean {
  return findings.some((finding) => finding.severity === "error");
}
