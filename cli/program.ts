// The commands and their flags. A command's code is loaded only when it runs.
import { Command, type Option } from "commander";
import { description, version } from "../package.json";
import type { ExitCode } from "./options";

interface Declaration {
  readonly usage: string;
  readonly summary: string;
  readonly options: readonly Option[];
  readonly examples: readonly string[];
  /** Gets the positional arguments, then the options. */
  readonly load: () => Promise<(...args: never[]) => Promise<ExitCode>>;
}

const COMMANDS: readonly Declaration[] = [];

export function createProgram(): Command {
  const program = new Command("boardwise").description(description).version(version).exitOverride();
  for (const { usage, summary, options, examples, load } of COMMANDS) {
    const command = program.command(usage).description(summary);
    for (const option of options) command.addOption(option);
    command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
    command.action(async (...args) => {
      process.exitCode = await (await load())(...(args as never[]));
    });
  }
  return program;
}
