import { execFileSync } from "node:child_process";
import { findProgram } from "./machine";

/** The operator's configuration sets `auth_dbname`, which older versions refuse. */
const oldestMinor = 20;

/** The machine's PgBouncer, if it is new enough. conda-forge has none to install. */
export function findPgBouncer(): string | undefined {
  const program = findProgram("pgbouncer");
  const minor = program && /^PgBouncer 1\.(\d+)/.exec(execFileSync(program, ["--version"]).toString())?.[1];
  return Number(minor) >= oldestMinor ? program : undefined;
}
