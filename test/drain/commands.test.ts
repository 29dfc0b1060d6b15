import assert from "node:assert/strict";
import { join } from "node:path";
import { boardwise, folderWith } from "../support/cli";
import { database, nodes } from "./objects";

function run(args: string, ...groups: any[][]) {
  const items =
    groups.length > 0 ? groups.flat() : [...nodes(), ...database(["rock5", "rock1", "rock2"], { hasLag: false })];
  const file = join(folderWith({ "cluster.json": { apiVersion: "v1", kind: "List", items } }), "cluster.json");
  return boardwise([...args.split(" "), "--snapshot", file]);
}

describe("the drain, promote and rebuild commands", () => {
  it("give drain's verdicts and steps as JSON", () => {
    const { status, json } = run("drain --board bletchley2 --format json");
    assert.equal(status, 0);
    assert.deepEqual(
      json.nodes.map(({ name, verdict }) => `${name} ${verdict}`),
      ["rock6 safe", "rock7 safe", "rock5 switchover"],
    );
    assert.equal(json.steps.find(({ action }) => action === "promote").to, "pg-2");
  });

  it("exit with 1 for a blocked node or an outage, and print the way out", () => {
    const blocked = run("drain --all", nodes(), database(["rock4"]));
    assert.equal(blocked.status, 1);
    assert.match(blocked.stdout, /rock4 +bletchley1 +blocked.*Way out: Give it a second instance/s);
    assert.equal(run("drain rock3 rock4 rock2 --together", nodes(), database(["rock5", "rock6"])).status, 1);
  });

  it("plan promotions and rebuilds, and say that lag was not checked", () => {
    assert.match(run("promote --home").stdout, /Not checked.*caught up.*from pg-1 to pg-2 on rock1/s);
    assert.equal(run("promote pg 3 --format json").json.steps[0].to, "pg-3");
    assert.deepEqual(
      run("promote --format json").json.nodes.map(({ name }) => name),
      ["rock5"],
    );
    assert.match(run("rebuild pg pg-3").stdout, /Delete pg-3 and the volume claim pg-3/);
    assert.equal(run("rebuild pg pg-1").status, 1);
  });

  const mistakes = {
    drain: /one of the three/,
    "drain rock1 --all": /one of the three/,
    "drain rock9": /no node rock9/,
    "drain --all --execute": /cannot all stay drained/,
    "drain rock1 --together --then true": /excludes/,
    "drain rock1 --then=": /needs a command/,
    "drain rock1 --timeout 10m": /whole number/,
    "drain rock1 --execute": /needs the live cluster/,
    "promote pg": /Give one of/,
    "promote --home --spread": /Give one of/,
    "promote --home --execute": /needs the live cluster/,
    "rebuild pg pg-7": /no instance pg-7/,
    "rebuild pg pg-3 --execute": /needs the live cluster/,
  };
  for (const [args, message] of Object.entries(mistakes)) {
    it(`exit with 2 for \`${args}\``, () => {
      const { status, stderr } = run(args);
      assert.equal(status, 2);
      assert.match(stderr, message);
    });
  }
});
