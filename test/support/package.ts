// The package as its users get it, and a program of theirs.
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../lab/processes";
import { folderWith } from "./cli";
import { root } from "./stacks";

/** A git repository with the checkout's files as they are now. Packing it leaves the checkout's own dist/ alone. */
export async function repositoryCopy() {
  const copy = folderWith();
  const files = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  for (const file of files.split("\0")) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file));
  }
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgSign=false"];
  for (const args of [["init"], ["add", "--all"], [...author, "commit", "--message=Copy"]]) {
    await run("git", args, { cwd: copy });
  }
  return copy;
}

export async function packedTarball() {
  const copy = await repositoryCopy();
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  const [{ filename }] = JSON.parse(await run("npm", ["pack", "--json", "--offline"], { cwd: copy }));
  return join(copy, filename);
}

/** With UNSAFE set, it also makes a Cluster of its own, which only the pack can stop. */
const PROGRAM = `
// @ts-check
const k8s = require("@pulumi/kubernetes");
const { Boardwise, stackConfig } = require("boardwise");

module.exports = async () => {
  const { clusters, provider } = await Boardwise.create("shop", stackConfig());
  if (process.env.UNSAFE) {
    const spec = { instances: 3, storage: { size: "1Gi" } };
    const manifest = { apiVersion: "postgresql.cnpg.io/v1", kind: "Cluster", metadata: { name: "unsafe" }, spec };
    new k8s.apiextensions.CustomResource("unsafe", manifest, { provider });
  }
  return { clusters };
};

// @ts-expect-error The declarations are real, so they refuse this.
() => Boardwise.create("typo", { topology: { boards: 1 } });
`;

export const INSTALLED_PACK = ["--policy-pack", "node_modules/boardwise/policy"];

export function newProject() {
  return folderWith({
    "package.json": { name: "shop", private: true },
    "Pulumi.yaml": { name: "shop", runtime: { name: "nodejs", options: { typescript: false } } },
    "index.js": PROGRAM,
  });
}
