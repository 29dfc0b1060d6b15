import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { createProgram } from "../../cli/program";
import { boardwise, cliPath, folderWith } from "../support/cli";
import { root } from "../support/stacks";

describe("the command line", () => {
  for (const name of createProgram().commands.map((command) => command.name())) {
    it(`has help with an example for ${name}`, () => {
      const { status, stdout } = boardwise([name, "--help"]);
      assert.equal(status, 0);
      assert.match(stdout, new RegExp(`Examples:\n.*boardwise ${name}`));
    });
  }

  it("exits with 2 and one message for wrong usage or input", () => {
    const two = folderWith({ "Pulumi.a.yaml": "", "Pulumi.b.yaml": "" });
    const failures: [ReturnType<typeof boardwise>, RegExp][] = [
      [boardwise([]), /Usage: boardwise/],
      [boardwise(["pln"]), /Did you mean plan/],
      [boardwise(["plan", "--format", "xml"]), /text, json, markdown/],
      [boardwise(["plan", "--config", "absent.yaml"]), /^Cannot read absent\.yaml: no such file or directory\.\n$/],
      [boardwise(["plan"], { cwd: folderWith() }), /no Pulumi\.\*\.yaml here/],
      [boardwise(["plan"], { cwd: two }), /Pulumi\.a\.yaml, Pulumi\.b\.yaml\. Choose one with --config/],
    ];
    for (const [{ status, stdout, stderr }, message] of failures) {
      assert.deepEqual({ status, stdout }, { status: 2, stdout: "" });
      assert.match(stderr, message);
      assert.doesNotMatch(stderr, /^\s+at /m);
    }
  });

  it("says once that its reader has gone, and keeps its verdict", async () => {
    const child = spawn(process.execPath, [cliPath, "plan"], { cwd: root });
    child.stdout.destroy();
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
    assert.deepEqual(
      { status, stderr },
      { status: 0, stderr: "The output was closed before all of it was written.\n" },
    );
  });

  it("fails when the disk is full", function () {
    if (!existsSync("/dev/full")) this.skip();
    const stdio: any = ["ignore", openSync("/dev/full", "w"), "pipe"];
    const { status, stderr } = spawnSync(process.execPath, [cliPath, "render"], { cwd: root, stdio, encoding: "utf8" });
    assert.equal(status, 2);
    assert.match(stderr, /^Cannot write the output: .*no space left on device.*\n$/);
  });

  it("colours a terminal, unless NO_COLOR is set, and never a pipe", function () {
    const inTerminal = (env) =>
      spawnSync("script", ["-qec", '"$NODE" "$CLI" plan', "/dev/null"], {
        cwd: root,
        env: { PATH: process.env.PATH, TERM: "xterm", NODE: process.execPath, CLI: cliPath, ...env },
      });
    const coloured = inTerminal({});
    // This needs the `script` of util-linux.
    if (coloured.status !== 0) this.skip();
    assert.ok(coloured.stdout.includes("\u001b[32mProved"));
    assert.ok(!inTerminal({ NO_COLOR: "1" }).stdout.includes("\u001b"));
    assert.ok(!boardwise(["plan"]).stdout.includes("\u001b"));
  });
});
