import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Scheduler } from "../../core/scheduler/scheduler";
import { root, worldOf } from "../support/stacks";

const file = join(root, "..", "shared", "scheduler-cases", "cases.jsonl");

describe("the scheduler model", () => {
  it("agrees with every recorded answer of kube-scheduler", function () {
    if (!existsSync(file)) this.skip();
    const lines = readFileSync(file, "utf8").trim().split("\n");
    assert.ok(lines.length >= 120);
    for (const { name, nodes, pods, namespaces, incoming, expected } of lines.map((line) => JSON.parse(line))) {
      const scheduler = new Scheduler(worldOf([...pods, ...namespaces], { nodes, nodesFrom: "cluster" }));
      const { feasible, rejected } = scheduler.schedule(incoming);
      assert.deepEqual(feasible.toSorted(), expected.feasible, name);
      assert.deepEqual(scheduler.feasible(incoming), feasible, name);
      assert.equal(feasible.length + rejected.size, nodes.length, name);
    }
  });
});
