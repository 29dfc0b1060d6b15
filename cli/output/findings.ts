import { entryOf, groupBy } from "../../core/collections";
import type { Finding, Severity } from "../../core/findings";
import { counted } from "../../core/words";
import { type Block, heading, paragraph, type Tone, toned } from "./report";

export const SEVERITY_TONES: Readonly<Record<Severity, Tone>> = { error: "bad", warning: "warn", info: "quiet" };

export function labelOf(finding: Finding): string {
  return finding.waived === undefined ? finding.severity : "waived";
}

export function placeOf({ source }: Pick<Finding, "source">): string | undefined {
  return source && `${source.file}:${source.line}`;
}

type Alike = [Finding, ...Finding[]];

function isAlike(a: Finding, b: Finding): boolean {
  return a.severity === b.severity && a.rule === b.rule && (a.waived ?? a.fix) === (b.waived ?? b.fix);
}

/** Findings that differ only in their subject, so that a report says each thing once. */
export function alikeFindings(findings: readonly Finding[]): Alike[] {
  // The problem tells nearly all of them apart, and a key made of every part would copy the whole report.
  const byProblem = new Map<string, Finding[]>();
  const groups = groupBy(findings, (finding) => {
    const firsts = entryOf(byProblem, finding.problem, () => [finding]);
    const first = firsts.find((other) => isAlike(other, finding));
    if (!first) firsts.push(finding);
    return first ?? finding;
  });
  return [...groups.values()] as Alike[];
}

/** A heading, the findings with the gravest first, and a line that counts them. */
export function findingsSection(findings: readonly Finding[]): Block[] {
  if (findings.length === 0) return [heading("Findings"), paragraph(toned("good", "No findings."))];
  const nouns = { error: "error", warning: "warning", info: "note", waived: "waived finding" };
  const groups = Object.entries(nouns)
    .map(([label, noun]) => ({ noun, members: findings.filter((finding) => labelOf(finding) === label) }))
    .filter(({ members }) => members.length > 0);
  const sorted = groups.flatMap(({ members }) => members);
  const counts = groups.map(({ noun, members }) => counted(members.length, noun));
  const gravest = sorted[0]?.severity ?? "info";
  const tally = `${gravest === "error" ? "" : "No errors, "}${counts.join(", ")}.`;
  return [
    heading("Findings"),
    { kind: "findings", findings: sorted },
    paragraph(toned(SEVERITY_TONES[gravest], tally)),
  ];
}
