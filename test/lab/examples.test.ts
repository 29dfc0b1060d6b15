// Pulumi reads a stack file in its own way, so only the real engine shows that `up` sees what the CLI sees.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { furnish } from "../../lab/isolation";
import { preparePreview } from "../../lab/offline-preview";
import { mirrorCheckout } from "../../lab/project";
import { folderWith } from "../support/cli";
import { root } from "../support/stacks";
import { pulumi, run } from "./support";

describe("the example stacks under the real engine", () => {
  before(furnish);

  for (const name of readdirSync(join(root, "examples")).filter((name) => name.endsWith(".yaml"))) {
    it(`previews the Clusters that render prints for ${name}, with a blank key added`, async () => {
      const [project, example] = [folderWith(), join(root, "examples", name)];
      mirrorCheckout(project);
      const env = await preparePreview(project, folderWith(), example);
      const file = join(project, "Pulumi.preview.yaml");
      writeFileSync(file, readFileSync(file, "utf8").replace(/^config:\n/m, "$&  boardwise:rules:\n"));

      const args = ["preview", "--json", "--policy-pack", "policy"];
      const { code, stdout, stderr } = await pulumi(args, { cwd: project, env });
      assert.equal(code, 0, stdout + stderr);
      const specsOf = (objects) =>
        Object.fromEntries(objects.filter((it) => it?.kind === "Cluster").map((it) => [it.metadata.name, it.spec]));
      const rendered = await run(process.execPath, [join(root, "launch/cli.js"), "render", "--config", example]);
      const expected = specsOf(loadAll(rendered));
      assert.notDeepEqual(expected, {});
      assert.deepEqual(specsOf(JSON.parse(stdout).steps.map((step) => step.newState.inputs)), expected);
    });
  }
});
