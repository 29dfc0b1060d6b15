import assert from "node:assert/strict";
import { ownTaintIds } from "../../core/talos/own-taints";
import { useProvider } from "./provider-support";

const ours = { key: "role", value: "database", effect: "NoSchedule" };
const theirs = { key: "gpu", effect: "NoExecute", timeAdded: "2027-01-01T00:00:00Z" };
const topology = { labelThrough: "kubernetes" };
const nodeGroups = { database: { nodes: ["rock5"], labels: { pool: "db" }, taints: [ours] } };

describe("a node's settings, through Kubernetes", () => {
  const rig = useProvider(["openssl"]);
  const inGroup = () => rig.cluster.inputs("rock5", { topology, nodeGroups });
  const outOfGroup = () => rig.cluster.inputs("rock5", { topology });
  const taints = () => rig.cluster.nodes.get("rock5").spec.taints;
  const setTaints = (taints) => rig.cluster.edit("rock5", { spec: { taints } });

  it("joins and leaves a group without touching what others set", async () => {
    setTaints([theirs]);
    const state = await rig.create(inGroup());
    assert.deepEqual([taints(), rig.labelsOf("rock5").pool], [[theirs, ours], "db"]);
    await rig.update(state, outOfGroup());
    assert.deepEqual([taints(), rig.labelsOf("rock5")], [[theirs], outOfGroup().viaKubernetes.labels]);
    assert.deepEqual(rig.cluster.talos.applies, []);
  });

  it("marks its taints on the Node, and so knows them again after a killed run", async () => {
    const marked = () => ownTaintIds(rig.cluster.nodes.get("rock5"));
    setTaints([theirs]);
    await rig.create(inGroup());
    assert.deepEqual(marked(), ["role:NoSchedule"]);
    await rig.update(await rig.create(inGroup()), outOfGroup());
    assert.deepEqual([taints(), marked()], [[theirs], []]);
  });

  it("keeps a taint that is added during the write", async () => {
    rig.cluster.hooks.beforeKubernetesPatch = () => taints() ?? setTaints([theirs]);
    await rig.create(inGroup());
    assert.deepEqual(taints(), [theirs, ours]);
  });

  it("leaves an equal taint that was there first, and says so", async () => {
    setTaints([ours]);
    await rig.update(await rig.create(inGroup()), outOfGroup());
    assert.deepEqual(taints(), [ours]);
    assert.match(rig.printed[0], /rock5 keeps the taint role:NoSchedule/);
  });

  it("refuses to overwrite someone else's taint", async () => {
    setTaints([{ ...ours, value: "build" }]);
    await assert.rejects(rig.create(inGroup()), /someone else's taint role:NoSchedule/);
    assert.deepEqual([taints(), rig.labelsOf("rock5")], [[{ ...ours, value: "build" }], {}]);
  });

  it("sees a removed taint on refresh, and puts it back", async () => {
    const state = await rig.create(inGroup());
    setTaints([]);
    const refreshed = await rig.refresh(state);
    assert.deepEqual(refreshed.drift, ["the taint role:NoSchedule differs"]);
    await rig.update(refreshed, inGroup());
    assert.deepEqual(taints(), [ours]);
  });

  it("creates no Node for a name that the cluster lacks", async () => {
    rig.cluster.nodes.delete("rock5");
    await assert.rejects(rig.create(inGroup()), /There is no node rock5/);
  });
});
