import type { Format } from "../options";
import { toMarkdown } from "./markdown";
import { type Block, printableLines } from "./report";
import { toText } from "./text";

export { findingsSection } from "./findings";
export * from "./report";

/** JSON escapes the lower control characters itself, but not these, on which some terminals act too. */
export function toJson(data: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(data, undefined, 2).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escaped)}\n`;
}

function writeText(stream: NodeJS.WriteStream, blocks: readonly Block[]): void {
  const width = (stream.isTTY && stream.columns) || Infinity;
  stream.write(toText(blocks, { hasColour: stream.isTTY && stream.hasColors(), width }));
}

/** Writes a command's result to standard output: `data` for JSON, and the report for the other formats. */
export function print(format: Format, data: unknown, report: () => readonly Block[]): void {
  if (format === "text") writeText(process.stdout, report());
  else process.stdout.write(format === "json" ? toJson(data) : toMarkdown(report()));
}

/** Progress and errors go to standard error, so that standard output stays one document. */
export function say(message: string): void {
  process.stderr.write(`${printableLines(message).join("\n")}\n`);
}

export function sayReport(blocks: readonly Block[]): void {
  writeText(process.stderr, blocks);
}
