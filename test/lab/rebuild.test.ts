import assert from "node:assert/strict";
import { boardwise, describeSlow, get, kubectl, type Lab, startLab, up, uriOf, waitFor } from "./support";
import { execute, HOME, instances, json, roles, startWriter, whole } from "./support/operations";

async function claimIds() {
  const { items } = await get("pvc", "--namespace=postgres");
  return Object.fromEntries(items.map(({ metadata }) => [metadata.name, metadata.uid]));
}

describeSlow("carrying on at home while the far board is gone", () => {
  let lab: Lab;
  let writer: Awaited<ReturnType<typeof startWriter>>;

  const atHome = async () =>
    (await instances(lab)).filter(({ node, isReady }) => isReady && HOME.includes(node)).length;

  before(async () => {
    lab = await startLab({ clusters: { pg: { databases: null, backup: null } } });
    await up();
    writer = await startWriter(await uriOf("pg"));
  });
  after(() => writer?.stop());

  it("refuses to rebuild the primary, or the far replica while it would have no node", async () => {
    const { primary, far } = await roles(lab);
    const claims = await claimIds();
    assert.match((await json("rebuild", "pg", primary.name, "--execute")).refusals[0].problem, /is the primary/);
    await lab.boards.off("bletchley2");
    const isGone = async () => {
      const { items } = await get("nodes");
      return items.filter(({ spec }) => spec.taints?.some(({ key }) => key.endsWith("/unreachable"))).length === 3;
    };
    await waitFor("the far board to be missed", isGone, { seconds: 180 });
    const { code, refusals } = await json("rebuild", "pg", far.name, "--execute");
    assert.equal(code, 1);
    assert.match(refusals[0].fix, /`boards` to `\[bletchley1\]`.*waive.*pulumi up.*rebuild/);
    assert.deepEqual(await claimIds(), claims);
  });

  it("rebuilds it at home once the Cluster's boards say so", async () => {
    const { far } = await roles(lab);
    const { [far.name]: old, ...kept } = await claimIds();
    const waivers = ["survives-board-loss", "safe-change"].map((rule) => ({
      rule,
      subject: "Cluster/postgres/pg",
      reason: "bletchley2 is away for repair",
    }));
    await lab.configure({ clusters: { pg: { boards: ["bletchley1"] } }, waivers });
    await up();
    const { volumes, steps } = await execute("rebuild", "pg", far.name);
    assert.deepEqual(
      volumes.map(({ claim }) => claim),
      [far.name],
    );
    assert.deepEqual(
      steps.map(({ action }) => action),
      ["delete-volumes", "force-delete", "await-replica"],
    );
    await whole(lab);
    assert.equal(await atHome(), 3);
    const { [far.name]: fresh, ...others } = await claimIds();
    assert.notEqual(fresh, old);
    assert.deepEqual(others, kept);
  });

  it("puts a copy on the far board again when it is back", async () => {
    await lab.boards.on("bletchley2");
    await kubectl("wait", "nodes", "--all", "--for=condition=Ready", "--timeout=120s");
    const waivers = [
      { rule: "safe-change", subject: "Cluster/postgres/pg", reason: "one replica moves to bletchley2" },
    ];
    await lab.configure({ clusters: { pg: { boards: null } }, waivers });
    await up();
    const findStranded = async () => (await instances(lab)).find(({ node }) => node === undefined)?.name;
    await execute("rebuild", "pg", await waitFor("a stranded replica", findStranded, { seconds: 240 }));
    await whole(lab);
    assert.equal(await atHome(), 2);
    assert.ok(HOME.includes((await roles(lab)).primary.node));

    await lab.configure({ waivers: null });
    await up();
    const audit = await boardwise(["audit"]);
    assert.equal(audit.code, 0, audit.stdout);
    await writer.finish();
  });
});
