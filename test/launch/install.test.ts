import assert from "node:assert/strict";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { canPreview, preparePreview } from "../../lab/offline-preview";
import { attempt, run } from "../../lab/processes";
import { folderWith } from "../support/cli";
import { INSTALLED_PACK, newProject, packedTarball, repositoryCopy } from "../support/package";
import { root } from "../support/stacks";

const sources = {
  "npm pack": packedTarball,
  "a git URL": async () => `git+${pathToFileURL(await repositoryCopy())}`,
};

// npm fetches the dependencies from its registry, so these run only when asked for.
for (const [name, source] of Object.entries(sources)) {
  (process.env.INSTALL_TESTS ? describe : describe.skip)(`the package, installed from ${name}`, function () {
    this.timeout(900_000);
    let cwd: string;

    before(async () => {
      cwd = newProject();
      copyFileSync(join(root, "Pulumi.homelab.yaml"), join(cwd, "Pulumi.homelab.yaml"));
      await run("npm", ["install", "--prefer-offline", "--no-audit", await source()], { cwd });
    });

    it("runs the command line without sources or build tools", async () => {
      assert.match(await run(join(cwd, "node_modules/.bin/boardwise"), ["plan"], { cwd }), /Proved/);
      for (const absent of ["boardwise/core", "esbuild"]) assert.ok(!existsSync(join(cwd, "node_modules", absent)));
    });

    it("keeps the licences of what it bundles", () => {
      const licences = readFileSync(join(cwd, "node_modules/boardwise/dist/THIRD-PARTY-LICENSES.txt"), "utf8");
      for (const bundled of ["commander", "fastest-levenshtein", "js-yaml", "picocolors", "zod"]) {
        assert.match(licences, new RegExp(`^${bundled} \\d.*\n\n.*(MIT|ISC)`, "m"));
      }
    });

    it("has declarations against which a program type-checks", async () => {
      const flags = "--noEmit --allowJs --strict --skipLibCheck --module node20 index.js".split(" ");
      assert.equal(await run(process.execPath, [require.resolve("typescript/bin/tsc"), ...flags], { cwd }), "");
    });

    it("previews under its pack, which stops an unsafe Cluster", async function () {
      if (!(await canPreview())) this.skip();
      const env = await preparePreview(cwd, folderWith());
      const preview = ["preview", "--non-interactive", ...INSTALLED_PACK];
      assert.match(await run("pulumi", preview, { cwd, env }), /\d\d to create/);
      const { code, stdout } = await attempt("pulumi", preview, { cwd, env: { ...env, UNSAFE: "1" } });
      assert.notEqual(code, 0);
      assert.match(stdout, /mandatory.*survives-board-loss/);
    });
  });
}
