import { homedir } from "node:os";

/** Paths in a stack file pass through no shell. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=\/)/, homedir);
}
