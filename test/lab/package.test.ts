import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { createStack } from "../../lab/pulumi";
import { INSTALLED_PACK, newProject, packedTarball } from "../support/package";
import { root } from "../support/stacks";
import { get, pulumi, query, run, startLab } from "./support";

/** The lab reaches no registry, so the dependencies that the package declares are linked from the checkout. */
async function install(tarball: string, project: string) {
  const installed = join(project, "node_modules", "boardwise");
  mkdirSync(installed, { recursive: true });
  await run("tar", ["--extract", "--strip-components=1", "--file", tarball], { cwd: installed });
  for (const name of Object.keys(JSON.parse(readFileSync(join(installed, "package.json"), "utf8")).dependencies)) {
    const link = join(project, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(root, "node_modules", name), link);
  }
}

describe("a new Pulumi program that imports the packed package", () => {
  const cwd = newProject();
  const up = (env = {}) => pulumi(["up", "--yes", "--skip-preview", ...INSTALLED_PACK], { cwd, env });

  before(async () => {
    await install(await packedTarball(), cwd);
    await startLab({ clusters: { pg: { instances: 2, backup: null, databases: null } } });
    const stack = process.env.PULUMI_STACK ?? "";
    copyFileSync(`Pulumi.${stack}.yaml`, join(cwd, `Pulumi.${stack}.yaml`));
    await createStack(cwd, { PULUMI_STACK: stack });
  });

  it("comes up", async () => {
    const { code, stdout, stderr } = await up();
    assert.equal(code, 0, stdout + stderr);
    const { pg } = JSON.parse(
      await run("pulumi", ["stack", "output", "clusters", "--json", "--show-secrets"], { cwd }),
    );
    assert.equal((await query(pg.uri, "select 6 * 7")).trim(), "42");
  });

  it("is guarded by the installed pack", async () => {
    const { code, stdout } = await up({ UNSAFE: "1" });
    assert.notEqual(code, 0);
    assert.match(stdout, /mandatory.*survives-board-loss/);
    const { items } = await get("clusters.postgresql.cnpg.io", "--all-namespaces");
    assert.deepEqual(
      items.map(({ metadata }) => metadata.name),
      ["pg"],
    );
  });
});
