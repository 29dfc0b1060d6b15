import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { folderWith } from "../support/cli";
import { root } from "../support/stacks";

/** A checkout with the real launcher and a tiny program, built and cached. */
async function builtCheckout() {
  const folder = folderWith({
    "package.json": {},
    "cli/main.ts": 'import { word } from "../core/word"; console.log(word());',
    "core/word/index.ts": 'export const word = () => "old";',
  });
  cpSync(join(root, "launch"), join(folder, "launch"), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
  const run = () => spawnSync(process.execPath, ["launch/cli.js", "check"], { cwd: folder, encoding: "utf8" });
  // Files as young as the build count as changed.
  await setTimeout(50);
  assert.equal(run().stdout, "old\n");
  return { at: (file) => join(folder, file), run };
}

describe("the launcher", () => {
  it("reuses the bundle and its code cache while nothing changes", async () => {
    const { at, run } = await builtCheckout();
    const files = ["dist/cli.js", ...readdirSync(at("dist/cache")).map((name) => `dist/cache/${name}`)];
    const identities = () => files.map((file) => statSync(at(file)).ino);
    const before = identities();
    assert.equal(run().stdout, "old\n");
    assert.equal(files.length, 2);
    assert.deepEqual(identities(), before);
  });

  it("runs an edit that keeps the file's length and modification time", async () => {
    const { at, run } = await builtCheckout();
    const { atime, mtime } = statSync(at("core/word/index.ts"));
    writeFileSync(at("core/word/index.ts"), 'export const word = () => "new";');
    utimesSync(at("core/word/index.ts"), atime, mtime);
    assert.equal(run().stdout, "new\n");
  });

  it("runs a new file that takes over an import", async () => {
    const { at, run } = await builtCheckout();
    writeFileSync(at("core/word.ts"), 'export const word = () => "new";');
    assert.equal(run().stdout, "new\n");
  });

  it("fails on a source that does not build, and does not fall back on the old bundle", async () => {
    const { at, run } = await builtCheckout();
    writeFileSync(at("core/word/index.ts"), "export const word = (;");
    const { status, stdout, stderr } = run();
    assert.notEqual(status, 0);
    assert.equal(stdout, "");
    assert.match(stderr, /core\/word\/index\.ts:1/);
  });

  it("replaces a damaged bundle", async () => {
    const { at, run } = await builtCheckout();
    writeFileSync(at("dist/cli.js"), "");
    assert.equal(run().stdout, "old\n");
  });

  it("runs as an installed package: no sources, no esbuild and nowhere to keep a cache", async () => {
    const { at, run } = await builtCheckout();
    for (const name of ["cli", "core", "node_modules", "dist/cache"]) rmSync(at(name), { recursive: true });
    writeFileSync(at("dist/cache"), "");
    const { status, stdout, stderr } = run();
    assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: "old\n", stderr: "" });
  });
});
