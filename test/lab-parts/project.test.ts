import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load } from "js-yaml";
import { makeFolder } from "../../lab/folders";
import { mirrorCheckout, writeStackFile } from "../../lab/project";

describe("the lab's project folder", () => {
  let folder: string;

  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), "boardwise-project-"));
  });

  afterEach(() => rmSync(folder, { recursive: true }));

  it("leaves out the user's stacks, backend and project-wide config", () => {
    const [source, mirror] = [makeFolder(folder, "source"), makeFolder(folder, "mirror")];
    const project = { name: "boardwise", main: "program.js", runtime: "nodejs" };
    const outside = { backend: { url: "s3://state" }, config: { kubernetes: { value: { kubeconfig: "/home/me" } } } };
    writeFileSync(join(source, "Pulumi.yaml"), JSON.stringify({ ...project, ...outside }));
    for (const name of ["Pulumi.prod.yaml", "program.js"]) writeFileSync(join(source, name), "");
    mirrorCheckout(mirror, source);
    assert.deepEqual(readdirSync(mirror).sort(), ["Pulumi.yaml", "program.js"]);
    assert.deepEqual(load(readFileSync(join(mirror, "Pulumi.yaml"), "utf8")), project);
  });

  it("keeps the salt and the lab's secrets when the settings change", () => {
    const file = join(folder, "Pulumi.lab.yaml");
    const secret = { "boardwise:importPassword": { secure: "v1:cipher" } };
    writeFileSync(file, JSON.stringify({ encryptionsalt: "salt", config: { ...secret, "boardwise:failover": {} } }));
    writeStackFile(file, { metallb: { install: true } });
    assert.deepEqual(load(readFileSync(file, "utf8")), {
      encryptionsalt: "salt",
      config: { ...secret, "boardwise:metallb": { install: true } },
    });
  });
});
