import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readSection } from "../../core/talos/documents";
import { PLANTED_SECRET } from "../../lab/talos/config";
import { get, kubectl, type Lab, patchMachine, pulumi, startLab, waitFor } from "./support";

const BOARD = "topology.bletchley/board";
const FLAG = "node-monitor-grace-period";

describe("nodes", () => {
  let lab: Lab;
  let bootIds: string[];
  const printed: string[] = [];
  const names = ["rock1", "rock2", "rock3", "rock4", "rock5", "rock6", "rock7"];
  const machine = (name) => lab.talos.machine(name);
  const labelsOf = async (name) => (await get("node", name)).metadata.labels;
  /** The nodes written to since the last call. */
  const written = () => lab.talos.applies.splice(0).map(({ node, mode }) => (mode === "NO_REBOOT" ? node : mode));

  async function run(...args: string[]) {
    const { code, stdout, stderr } = await pulumi(args);
    printed.push(stdout, stderr);
    return { code, output: stdout + stderr };
  }

  async function up(expectedCode = 0) {
    const { code, output } = await run("up", "--yes", "--skip-preview");
    assert.equal(Math.min(code, 1), expectedCode, output);
    return output;
  }

  async function patchByHand(node, patch) {
    await patchMachine(node, patch);
    written();
  }

  before(async () => {
    lab = await startLab({ clusters: null, metallb: null, operator: { install: false } });
    bootIds = names.map((name) => machine(name).bootId);
  });

  it("previews with no talosconfig and writes nothing", async () => {
    const { code, stdout } = await pulumi(["preview"], { env: { TALOSCONFIG: join(lab.project, "none") } });
    assert.equal(code, 0, stdout);
    assert.deepEqual(written(), []);
  });

  it("adopts labels that are right, and stops at a node that is down", async () => {
    const nodeLabels = { [BOARD]: "bletchley2", "topology.bletchley/on-bletchley2": "true" };
    await patchByHand("rock5", { machine: { nodeLabels } });
    await lab.boards.off("rock7");
    const output = await up(1);
    assert.match(output, /rock7 does not answer/);
    assert.ok(output.includes(JSON.stringify({ machine: { nodeLabels } })), output);
    assert.doesNotMatch(output, /\n\s+at .*:\d+/);
    assert.deepEqual(written(), ["rock6"]);
    await lab.boards.on("rock7");
    bootIds[6] = machine("rock7").bootId;
  });

  it("stops before the control plane at a node that would need a reboot", async () => {
    machine("rock4").needsReboot = true;
    assert.match(await up(1), /rock4: the change would need a reboot/);
    assert.deepEqual(written(), ["rock7", "rock4"]);
    assert.equal((await labelsOf("rock4"))[BOARD], undefined);
    machine("rock4").needsReboot = false;
  });

  it("is resumed after being killed halfway, and labels every node without a reboot", async () => {
    const child = spawn("pulumi", ["up", "--yes", "--skip-preview"], { detached: true, stdio: "ignore" });
    machine("rock1").afterApply = () => void child.kill("SIGKILL");
    await once(child, "exit");
    machine("rock1").afterApply = undefined;
    assert.deepEqual(written(), ["rock4", "rock1"]);

    await run("cancel", "--yes");
    await up();
    assert.deepEqual(written(), ["rock2", "rock3"]);
    for (const { metadata } of (await get("nodes")).items) {
      const board = metadata.name < "rock5" ? "bletchley1" : "bletchley2";
      assert.deepEqual([metadata.labels[BOARD], metadata.labels[`topology.bletchley/on-${board}`]], [board, "true"]);
    }
    assert.deepEqual(
      names.map((name) => machine(name).bootId),
      bootIds,
    );
  });

  it("sees a hand edit on refresh, and mends that node alone", async () => {
    const clean = await run("refresh", "--yes", "--skip-preview", "--clear-pending-creates", "--expect-no-changes");
    assert.equal(clean.code, 0, clean.output);
    await patchByHand("rock6", { machine: { nodeLabels: { [BOARD]: "elsewhere" } } });
    const { output } = await run("refresh", "--yes", "--skip-preview");
    assert.match(output, /rock6: the label topology.bletchley\/board differs/);
    assert.match(output, /1 updated/);
    await up();
    assert.deepEqual(written(), ["rock6"]);
    assert.equal((await labelsOf("rock6"))[BOARD], "bletchley2");
  });

  it("gives a group's labels and taints to a worker, and takes back only those", async () => {
    await kubectl("taint", "node", "rock5", "theirs=1:NoSchedule");
    const labels = { pool: "db", "node-role.kubernetes.io/database": "" };
    const before = await get("node", "rock5");
    const database = { nodes: ["rock5"], labels, taints: [{ key: "role", value: "db", effect: "NoSchedule" }] };
    await lab.configure({ nodeGroups: { database } });
    await up();
    const during = await get("node", "rock5");
    assert.deepEqual(during.metadata.labels, { ...before.metadata.labels, ...labels });
    assert.deepEqual(during.spec.taints, [...before.spec.taints, ...database.taints]);

    await lab.configure({ nodeGroups: { database: { nodes: ["rock6"] } } });
    await up();
    const after = await get("node", "rock5");
    assert.deepEqual([after.metadata.labels, after.spec.taints], [before.metadata.labels, before.spec.taints]);
    assert.deepEqual(written(), ["rock5", "rock5", "rock6"]);
  });

  it("explains a worker whose own config blocks its labels, as the real API server does", async () => {
    const blocker = "node-role.kubernetes.io/storage";
    await patchByHand("rock7", { machine: { nodeLabels: { [blocker]: "", harmless: "x" } } });
    await lab.configure({ nodeGroups: { database: { nodes: ["rock6", "rock7"] } } });
    assert.match(await up(1), /rock7 is a worker, and its machine config has a label .* that blocks/);
    assert.deepEqual([written(), (await labelsOf("rock7")).harmless], [[], undefined]);
    await patchByHand("rock7", { machine: { nodeLabels: { [blocker]: { $patch: "delete" } } } });
    await waitFor("the other label", async () => (await labelsOf("rock7")).harmless);
    await lab.configure({ nodeGroups: { database: { nodes: ["rock6"] } } });
  });

  it("sets the grace period on each control-plane node in turn, and restores it", async () => {
    const graceOf = (name) => readSection(machine(name).documents, "flags")[FLAG];
    await patchByHand("rock2", { cluster: { controllerManager: { extraArgs: { [FLAG]: "45s" } } } });
    const started = machine("rock1").controllerManagerStartedAt;
    let hadRestarted = false;
    machine("rock2").afterApply = () => {
      hadRestarted = machine("rock1").controllerManagerStartedAt !== started;
    };
    await lab.configure({ failover: { detectSeconds: 25 } });
    await up();
    assert.deepEqual([written(), hadRestarted], [["rock1", "rock2", "rock3"], true]);
    assert.deepEqual(names.slice(0, 4).map(graceOf), ["25s", "25s", "25s", undefined]);

    await lab.configure({ failover: null });
    await up();
    assert.deepEqual(
      [written(), names.slice(0, 3).map(graceOf)],
      [
        ["rock1", "rock2", "rock3"],
        [undefined, "45s", undefined],
      ],
    );
  });

  it("lets a dead node leave the stack", async () => {
    await lab.boards.off("rock7");
    await lab.configure({ topology: { boards: { bletchley2: { nodes: ["rock5", "rock6"] } } } });
    assert.match(await up(), /rock7 does not answer.*If it returns/);
    assert.deepEqual(written(), []);
  });

  it("has put no part of a machine config into its output or its state", async () => {
    const { output } = await run("stack", "export", "--show-secrets");
    assert.match(output, /on-bletchley2/);
    assert.ok(machine("rock1").active.includes(PLANTED_SECRET));
    assert.ok(![...printed, readFileSync(lab.stackFile, "utf8")].join().includes(PLANTED_SECRET));
  });

  it("takes away on destroy what it set, and leaves what it adopted", async () => {
    const { code, output } = await run("destroy", "--yes", "--skip-preview");
    assert.equal(code, 0, output);
    assert.deepEqual([(await labelsOf("rock6"))[BOARD], (await labelsOf("rock5"))[BOARD]], [undefined, "bletchley2"]);
    assert.equal((await get("node", "rock6")).spec.taints, undefined);
  });
});
