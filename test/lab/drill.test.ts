import assert from "node:assert/strict";
import { chooseDrills } from "../../lab/drill/catalogue";
import { clusterNamed, drillsFor, runDrills } from "../../lab/drill/session";
import { startLab, up } from "./support";

describe("fire drills with failover.detectSeconds", () => {
  let results: ReturnType<typeof runDrills>;

  before(async () => {
    const lab = await startLab({ failover: { detectSeconds: 25 }, clusters: { pg: { backup: null } } });
    await up();
    const cluster = clusterNamed(lab.stack);
    const drills = chooseDrills(drillsFor(lab.stack, cluster), ["node-lost:home", "board-cut-off:away"], false);
    results = runDrills(lab, cluster, drills);
  });

  // How long it took depends on the machine, so it is no part of these tests.
  async function nextFailover() {
    const { observed, timeline } = (await results.next()).value;
    const { writes, addressAnswers, twoPrimaries, healed } = observed;
    assert.deepEqual(
      { writes, addressAnswers, twoPrimaries, healed },
      { writes: "fail-over", addressAnswers: true, twoPrimaries: false, healed: true },
      JSON.stringify(timeline, undefined, 1),
    );
    return observed;
  }

  it("fails over from a lost node, and heals", async () => {
    const { disturbed } = await nextFailover();
    assert.ok(disturbed.includes("pg-1"), "the dead primary is evicted");
  });

  it("stops a cut-off primary before another starts, and counts the writes that it took meanwhile", async () => {
    const { writesLost } = await nextFailover();
    assert.ok(writesLost > 0);
  });
});
