// The real engine runs the pack on someone else's program, outside the checkout, with no cluster and no credentials.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { furnish } from "../../lab/isolation";
import { preparePulumi } from "../../lab/pulumi/index";
import { folderWith } from "../support/cli";
import { ZONES, zonalCluster } from "../support/foreign";
import { root } from "../support/stacks";
import { pulumi, run } from "./support";

describe("the policy pack under the real engine", () => {
  let project: string;
  let env: Record<string, string>;

  async function guarded(command: string[], objects: object[], config: object = { settings: { topology: ZONES } }) {
    writeFileSync(join(project, "objects.json"), JSON.stringify(objects));
    writeFileSync(join(project, "pack.json"), JSON.stringify(config));
    const pack = ["--policy-pack", join(root, "policy"), "--policy-pack-config", "pack.json"];
    const { code, stdout, stderr } = await pulumi([...command, ...pack], { cwd: project, env });
    return { code, output: stdout + stderr };
  }

  const rendered = () =>
    existsSync(join(project, "rendered")) ? readdirSync(join(project, "rendered"), { recursive: true }).join(" ") : "";
  const unsafe = zonalCluster("unsafe", { affinity: null, logLevel: "secret:hunter2" });

  before(async () => {
    await furnish();
    project = folderWith({
      "Pulumi.yaml": "name: foreign\nruntime: { name: nodejs, options: { typescript: false } }",
      "package.json": "{}",
      "index.js": readFileSync(join(root, "test/support/foreign-program.js"), "utf8"),
    });
    symlinkSync(join(root, "node_modules"), join(project, "node_modules"));
    env = await preparePulumi({ folder: folderWith(), project, stackName: "test" });
  });

  it("passes twenty Clusters in autoscaled zones, with warnings", async () => {
    const { code, output } = await guarded(
      ["preview"],
      Array.from({ length: 20 }, (_, index) => zonalCluster(`pg${index}`)),
    );
    assert.equal(code, 0, output);
    assert.equal(output.match(/\[advisory\].*backup-configured/g)?.length, 20, output);
  });

  it("fails an unsafe Cluster, and prints no secret", async () => {
    const { code, output } = await guarded(["preview"], [unsafe]);
    assert.notEqual(code, 0);
    for (const rule of ["survives-board-loss", "distinct-nodes", "valid-cluster"])
      assert.match(output, new RegExp(`\\[mandatory\\].*${rule}`));
    assert.doesNotMatch(output, /hunter2/);
  });

  it("only advises during a roll-out", async () => {
    const { code, output } = await guarded(["preview"], [unsafe], { all: "advisory", settings: { topology: ZONES } });
    assert.equal(code, 0, output);
    assert.match(output, /\[advisory\].*survives-board-loss/);
  });

  it("reports an unknown value as not checked, and then blocks it under --skip-preview", async () => {
    const objects = [zonalCluster("crowded", { instances: "later:4" })];
    const preview = await guarded(["preview"], objects);
    assert.equal(preview.code, 0, preview.output);
    assert.match(preview.output, /\[advisory\].*schedulable.*\n.*not checked: spec\.instances/);

    const up = await guarded(["up", "--yes", "--skip-preview"], objects);
    assert.notEqual(up.code, 0);
    assert.match(up.output, /\[mandatory\].*schedulable/);
    assert.match(rendered(), /configmap/);
    assert.doesNotMatch(rendered(), /crowded/);
  });

  it("reads the topology, levels and waivers from the stack's config", async () => {
    const waivers = [{ rule: "distinct-nodes", subject: "Cluster/apps/*", reason: "rebuilt nightly" }];
    const rules = { "survives-board-loss": "warning", "home-majority": "off" };
    for (const [key, value] of Object.entries({ topology: ZONES, rules, waivers })) {
      await run("pulumi", ["config", "set", `boardwise:${key}`, JSON.stringify(value), "--plaintext"], {
        cwd: project,
        env,
      });
    }
    const { code, output } = await guarded(["up", "--yes"], [zonalCluster("allowed", { affinity: null })], {});
    assert.equal(code, 0, output);
    assert.match(output, /Waived: rebuilt nightly/);
    assert.match(rendered(), /allowed/);
  });
});
