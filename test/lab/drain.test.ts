import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { nodeWithTsx } from "../../lab/isolation";
import { writeLauncher } from "../../lab/project";
import { serveSwitches } from "../../lab/switchboard";
import { pause } from "../../lab/waiting";
import { attempt, describeSlow, get, kubectl, type Lab, startLab, up, uriOf, waitFor } from "./support";
import { execute, HOME, instances, json, roles, startWriter, whole } from "./support/operations";

const SWITCH_PORT = 7070;

/** Only the instances are asked to go, so that the operator stays at work. */
function kubectlDrain(node: string, seconds: number) {
  const flags = ["--pod-selector=cnpg.io/cluster=pg", "--delete-emptydir-data", `--timeout=${seconds}s`];
  return attempt("kubectl", ["drain", node, ...flags]);
}

async function verdictFor(node: string) {
  return (await json("drain", node)).nodes[0];
}

async function cordoned() {
  return (await get("nodes")).items.filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
}

function patchCluster(spec: object) {
  return kubectl(
    "patch",
    "cluster",
    "pg",
    "--namespace=postgres",
    "--type=merge",
    `--patch=${JSON.stringify({ spec })}`,
  );
}

describe("draining with the real operator", () => {
  let lab: Lab;
  let writer: Awaited<ReturnType<typeof startWriter>>;

  before(async () => {
    lab = await startLab({ clusters: { pg: { databases: null, backup: null } } });
    await serveSwitches(lab.boards, SWITCH_PORT);
    writeLauncher(lab.bin, "lab", [...nodeWithTsx, require.resolve("../../lab/switchboard"), `${SWITCH_PORT}`]);
    await up();
    writer = await startWriter(await uriOf("pg"));
  });
  after(() => writer?.stop());

  afterEach(async () => {
    for (const node of await cordoned()) await kubectl("uncordon", node);
    await whole(lab);
  });

  it("predicts and explains a primary with no valid candidates", async () => {
    const { primary, near, far } = await roles(lab);
    await kubectl("cordon", near.node, far.node);
    const { verdict, obstacles } = await verdictFor(primary.node);
    assert.equal(verdict, "blocked");
    assert.match(obstacles[0].problem, /no valid candidates/);
    assert.match(obstacles[0].problem, new RegExp(`${far.name} is on ${far.node}, which is cordoned`));
    assert.equal((await json("drain", primary.node, "--execute")).code, 1);
    assert.equal((await cordoned()).includes(primary.node), false);

    assert.match((await kubectlDrain(primary.node, 4)).stderr, /would violate the pod's disruption budget/);
    const isLogged = async () => (await attempt("grep", ["-rq", "no valid candidates", lab.folders.logs])).code === 0;
    await waitFor("the operator to say the same", isLogged);
    await kubectl("uncordon", primary.node);
  });

  it("finds one replica's node safe, and the other's blocked meanwhile", async () => {
    const { primary, near, far } = await roles(lab);
    assert.equal((await verdictFor(far.node)).verdict, "safe");
    await execute("drain", far.node);
    assert.deepEqual(await cordoned(), [far.node]);
    assert.equal((await roles(lab)).primary.name, primary.name);

    assert.equal((await verdictFor(primary.node)).verdict, "blocked");
    assert.equal((await verdictFor(near.node)).verdict, "blocked");
    assert.match((await kubectlDrain(near.node, 3)).stderr, /would violate the pod's disruption budget/);
  });

  it("leaves someone else's cordon, although its own mark is still on the node", async () => {
    const { far } = await roles(lab);
    const idle = ["rock5", "rock6", "rock7"].find((node) => node !== far.node)!;
    await execute("drain", idle);
    await kubectl("uncordon", idle);
    await kubectl("cordon", idle);
    await execute("drain", idle, "--then=true");
    assert.deepEqual(await cordoned(), [idle]);
  });

  it("drains all seven nodes in turn with one switchover, two instances ready and no write lost", async () => {
    const before = await roles(lab);
    const log = join(lab.folders.state, "drained");
    const readings: { at: string; ready: string[] }[] = [];
    let isWatching = true;
    const watching = (async () => {
      for (; isWatching; await pause(200)) {
        const ready = (await instances(lab)).filter(({ isReady }) => isReady).map(({ name }) => name);
        readings.push({ at: new Date().toISOString(), ready });
      }
    })();
    const command = `lab off "$BOARDWISE_NODE" && lab on "$BOARDWISE_NODE" && echo "$BOARDWISE_NODE" >> ${log}`;
    const { nodes } = await execute("drain", "--all", `--then=${command}`).finally(() => {
      isWatching = false;
    });
    await watching;

    assert.deepEqual(
      readFileSync(log, "utf8").trim().split("\n"),
      nodes.map(({ name }) => name),
    );
    assert.deepEqual(
      nodes.map(({ verdict }) => verdict),
      [...Array(6).fill("safe"), "switchover"],
    );
    const { primary } = await roles(lab);
    assert.deepEqual([primary.name, nodes[6].switchovers[0].to], [before.near.name, before.near.name]);
    assert.ok(HOME.includes(primary.node));
    assert.deepEqual(await cordoned(), []);
    assert.ok((await writer.finish()) > 100);
    assert.ok(readings.some(({ ready }) => ready.length === 2));
    assert.deepEqual(
      readings.filter(({ ready }) => ready.length < 2),
      [],
    );
  });

  describeSlow("and more slowly", () => {
    it("brings home a primary that the operator has moved to the far board", async () => {
      writer = await startWriter(await uriOf("pg"));
      const { primary, near, far } = await roles(lab);
      await kubectl("cordon", near.node);
      const { verdict, switchovers } = await verdictFor(primary.node);
      assert.deepEqual([verdict, switchovers[0].to, switchovers[0].leavesHome], ["switchover", far.name, true]);
      assert.equal((await kubectlDrain(primary.node, 120)).code, 0);
      await waitFor("the far primary", async () => (await roles(lab)).primary.name === far.name);

      assert.equal((await json("promote", "--home")).code, 1);
      await kubectl("uncordon", primary.node, near.node);
      await whole(lab);
      await execute("promote", "--home");
      assert.ok(HOME.includes((await roles(lab)).primary.node));
      assert.deepEqual((await execute("promote", "--home")).steps, []);
      await writer.finish();
    });

    it("refuses a replica that is Ready in a healthy Cluster, but does not replay", async () => {
      const { near } = await roles(lab);
      const sql = (text: string) =>
        kubectl("exec", near.name, "--namespace=postgres", "--", "psql", `--command=${text}`);
      await sql("select pg_wal_replay_pause()");
      const { code, refusals } = await json("promote", "pg", near.name, "--execute");
      assert.equal(code, 1);
      assert.match(refusals[0].problem, /not streaming/);
      await sql("select pg_wal_replay_resume()");
    });

    it("blocks on a single instance, and takes it down only without a budget and when allowed", async () => {
      await patchCluster({ instances: 1 });
      await waitFor("one instance", async () => (await instances(lab)).length === 1, { seconds: 120 });
      const { node } = (await roles(lab)).primary;
      assert.equal((await verdictFor(node)).verdict, "blocked");
      assert.match((await kubectlDrain(node, 3)).stderr, /would violate the pod's disruption budget/);
      await kubectl("uncordon", node);

      await patchCluster({ enablePDB: false });
      await waitFor("no budget", async () => (await get("pdb", "--namespace=postgres")).items.length === 0);
      assert.equal((await verdictFor(node)).verdict, "outage");
      assert.equal((await json("drain", node, "--execute")).code, 1);
      assert.deepEqual(await cordoned(), []);
      await execute("drain", node, "--allow-outage");
      assert.deepEqual(
        (await instances(lab)).filter(({ isReady }) => isReady),
        [],
      );
      await execute("drain", node, "--then=true");
      assert.equal((await roles(lab)).primary.isReady, true);
    });
  });
});
