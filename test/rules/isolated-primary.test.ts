import assert from "node:assert/strict";
import { isolatedPrimary } from "../../core/rules/isolated-primary";
import { stackWorld } from "../../core/stack/world";
import { clusterWith } from "../support/cluster-mix";
import { homelab, worldOf } from "../support/stacks";

const said = (change: string, rest = {}) =>
  isolatedPrimary
    .check(worldOf([clusterWith(change)], rest))
    .map(({ problem, fix }) => `${problem} ${fix}`)
    .join("\n");

describe("isolated-primary", () => {
  it("objects to 1.30's smart shutdown, and not to 1.31's", () => {
    assert.match(said(""), /^On operator 1\.30, .* 2\d\d s.* 55 s.* 180 s.*smartShutdownTimeout to 0\.$/);
    assert.equal(said("", { operatorVersion: "1.31.0" }), "");
    assert.equal(said("smartShutdownTimeout: 0"), "");
  });

  it("objects to a slow probe, a short lease and a check that is off", () => {
    assert.match(said("smartShutdownTimeout: 0, livenessProbeTimeout: 120"), /liveness probe/);
    assert.match(
      said("primaryLease: { leaseDurationSeconds: 11 }", { operatorVersion: "1.31.0" }),
      /^A primary.*leaseDurationSeconds/,
    );
    assert.match(said("probes: { liveness: { isolationCheck: { enabled: false } } }"), /^The isolation check is off/);
  });

  it("allows for a control plane that notices sooner", () => {
    assert.match(said("smartShutdownTimeout: 0", { detectSeconds: 25 }), /another can start after 30 s/);
  });

  it("is silent where nothing can be promoted, or nothing writes", () => {
    assert.equal(said("instances: 1"), "");
    assert.equal(said("replica: { enabled: true, source: old }"), "");
  });

  it("is silent on the stack's own timings", () => {
    for (const version of ["1.30.2", "1.31.0"]) {
      for (const failover of [{}, { detectSeconds: 25 }, { detectSeconds: 120 }]) {
        assert.deepEqual(
          isolatedPrimary.check(stackWorld(homelab({ failover, operator: { version, install: false } }))),
          [],
        );
      }
    }
  });
});
