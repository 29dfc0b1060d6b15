import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadAll } from "js-yaml";
import { furnish } from "../../lab/isolation";
import { totalsIn, totalsReport } from "../../lab/mocha-totals";
import { installMissing } from "../../lab/tools/install";
import { checkMachine, findProgram, LabUnavailable } from "../../lab/tools/machine";
import { manifestForChart } from "../../lab/tools/operator-manifest";
import { reconciler, waitFor } from "../../lab/waiting";

describe("the lab's installer", () => {
  const { error } = console;
  let cache: string;
  let ran: string[];

  const step = (name: string, version = "1", work = async () => {}) => ({
    name,
    builder: "go" as const,
    minutes: 1,
    recipe: [version],
    install: async () => {
      ran.push(name);
      await work();
    },
  });

  beforeEach(function () {
    if (!findProgram("flock")) this.skip();
    cache = mkdtempSync(join(tmpdir(), "boardwise-cache-"));
    ran = [];
    console.error = () => {};
  });

  afterEach(() => {
    console.error = error;
    if (cache) rmSync(cache, { recursive: true });
  });

  it("resumes at the step that failed", async () => {
    const broken = step("b", "1", () => Promise.reject(new Error("no network")));
    await assert.rejects(installMissing(cache, [step("a"), broken, step("c")]), /Could not install b.*\n.*no network/);
    await installMissing(cache, [step("a"), step("b"), step("c")]);
    assert.deepEqual(ran, ["a", "b", "b", "c"]);
  });

  it("installs again only what has changed", async () => {
    await installMissing(cache, [step("a"), step("b")]);
    await installMissing(cache, [step("a"), step("b", "2")]);
    assert.deepEqual(ran, ["a", "b", "b"]);
  });

  it("installs once for two runs at the same time", async () => {
    const steps = [step("a", "1", () => sleep(50))];
    await Promise.all([installMissing(cache, steps), installMissing(cache, steps)]);
    assert.deepEqual(ran, ["a"]);
  });
});

describe("the lab's helpers", () => {
  it("say why the lab cannot run, and what works without it", async () => {
    await assert.rejects(checkMachine(["no-such-builder"]), (error: Error) => {
      assert.ok(error instanceof LabUnavailable);
      assert.match(error.message, /(no-such-builder|needs Linux).*\n`npm test`/);
      return true;
    });
  });

  it("refuse to touch the machine's own network", async () => {
    await assert.rejects(furnish(), /only in a process that `isolate` started/);
  });

  it("strip the operator's CRDs of prose but not of a field named description", () => {
    const crd = { description: "prose", properties: { description: { type: "string", description: "prose" } } };
    const manifest = [
      { kind: "Namespace", metadata: { name: "cnpg-system" } },
      { kind: "CustomResourceDefinition", metadata: { name: "clusters" }, spec: crd },
      { kind: "Deployment", metadata: { name: "manager" } },
    ];
    assert.deepEqual(loadAll(manifestForChart(manifest.map((object) => JSON.stringify(object)).join("\n---\n"))), [
      {
        kind: "CustomResourceDefinition",
        metadata: { name: "clusters", annotations: { "helm.sh/resource-policy": "keep" } },
        spec: { properties: { description: { type: "string" } } },
      },
    ]);
  });

  it("read mocha's totals, and not a test's title", () => {
    const totals = totalsIn("    ✔ with 9 failing nodes\n\n  4 passing (2m)\n  1 pending\n  2 failing\n");
    assert.equal(totalsReport(totals).split("\n").at(-1), "4 passed, 2 failed, 1 skipped");
  });

  it("reconcile once more for any number of calls during a run", async () => {
    let runs = 0;
    const sync = reconciler(async () => void (await Promise.resolve(runs++)), assert.ifError);
    for (let call = 0; call < 5; call++) sync();
    await sleep(0);
    assert.equal(runs, 2);
  });

  it("report the last error when a wait runs out", async () => {
    const refused = () => Promise.reject(new Error("refused"));
    await assert.rejects(waitFor("the API", refused, { seconds: 0.01, everyMs: 5 }), /for the API\. Error: refused/);
  });
});
