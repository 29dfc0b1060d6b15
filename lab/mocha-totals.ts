export interface Totals {
  readonly passed: number;
  readonly failed: number;
  readonly skipped: number;
}

/** Reads the lines with which mocha ends a run. */
export function totalsIn(output: string): Totals {
  const count = (word: string): number => Number(new RegExp(`^  (\\d+) ${word}\\b`, "m").exec(output)?.[1] ?? 0);
  return { passed: count("passing"), failed: count("failing"), skipped: count("pending") };
}

export function addTotals(all: readonly Totals[]): Totals {
  const sum = (key: keyof Totals): number => all.reduce((total, totals) => total + totals[key], 0);
  return { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") };
}

export function totalsReport({ passed, failed, skipped }: Totals): string {
  return [
    "",
    `  ${passed} passing`,
    ...(skipped > 0 ? [`  ${skipped} pending`] : []),
    ...(failed > 0 ? [`  ${failed} failing`] : []),
    "",
    `${passed} passed, ${failed} failed, ${skipped} skipped`,
  ].join("\n");
}
