import assert from "node:assert/strict";
import {
  detectSecondsMistake,
  failoverTimings,
  fencing,
  MIN_DETECT_SECONDS,
  secondsWithoutWrites,
} from "../../core/postgres/timings";

const VERSIONS = ["1.30.2", "1.31.0"];
const ALLOWED = Array.from({ length: 100 }, (_, index) => MIN_DETECT_SECONDS + index);

function specFor(detectSeconds, version) {
  const { spec, tolerations } = failoverTimings(detectSeconds, version);
  return { ...spec, affinity: { tolerations } };
}

describe("failover timings", () => {
  it("stop a cut-off primary before another starts, for every allowed setting", () => {
    for (const operatorVersion of VERSIONS) {
      for (const detectSeconds of [undefined, ...ALLOWED]) {
        const race = fencing(specFor(detectSeconds, operatorVersion), { operatorVersion, detectSeconds });
        assert.ok(race.stopsBy < race.promotedFrom, `${operatorVersion} at ${detectSeconds}: ${JSON.stringify(race)}`);
      }
    }
  });

  it("let a primary ride out a 10 s cut", () => {
    for (const detectSeconds of ALLOWED) {
      const { periodSeconds, failureThreshold } = specFor(detectSeconds, "1.30.2").probes.liveness;
      assert.ok(periodSeconds * (failureThreshold - 1) > 11);
      const { renewDeadlineSeconds, retryPeriodSeconds } = specFor(detectSeconds, "1.31.0").primaryLease;
      assert.ok(renewDeadlineSeconds > 10 + retryPeriodSeconds);
    }
  });

  it("give a lease that the operator's webhook accepts", () => {
    for (const version of VERSIONS) {
      const lease = specFor(25, version).primaryLease;
      assert.ok(lease.leaseDurationSeconds > lease.renewDeadlineSeconds);
      assert.ok(lease.renewDeadlineSeconds > 1.2 * lease.retryPeriodSeconds);
    }
  });

  it("evict instances from a dead node at once only where detectSeconds is set", () => {
    assert.deepEqual(failoverTimings(undefined, "1.30.2").tolerations, []);
    assert.deepEqual(failoverTimings(25, "1.30.2").tolerations, [
      { key: "node.kubernetes.io/unreachable", operator: "Exists", effect: "NoExecute", tolerationSeconds: 0 },
    ]);
  });

  it("refuse a detection time that one missed heartbeat could reach", () => {
    assert.equal(detectSecondsMistake(25), undefined);
    for (const seconds of [24, 10, 0, -5]) assert.match(detectSecondsMistake(seconds), /every 10 s.*25 or more/);
  });
});

describe("fencing", () => {
  const on130 = { operatorVersion: "1.30.2" };

  it("counts the smart shutdown on 1.30, and not on 1.31", () => {
    assert.deepEqual(fencing({}, on130), { stopsBy: 211.5, promotedFrom: 55 });
    assert.deepEqual(fencing({ smartShutdownTimeout: 180 }, { operatorVersion: "1.31.0" }), {
      stopsBy: 13,
      promotedFrom: 15,
    });
  });

  it("ends a shutdown where the kubelet or stopDelay does", () => {
    assert.equal(fencing({ probes: { liveness: { terminationGracePeriodSeconds: 10 } } }, on130).stopsBy, 41.5);
    assert.equal(fencing({ stopDelay: 120 }, on130).stopsBy, 34.5);
    const patient = { smartShutdownTimeout: 0, probes: { liveness: { terminationGracePeriodSeconds: 600 } } };
    assert.equal(fencing(patient, on130).stopsBy, 34.5);
  });

  it("reads livenessProbeTimeout and failoverDelay", () => {
    const spec = { smartShutdownTimeout: 0, livenessProbeTimeout: 55, failoverDelay: 30 };
    assert.deepEqual(fencing(spec, on130), { stopsBy: 64.5, promotedFrom: 85 });
  });

  it("finds the default probe too slow for a quick detection", () => {
    const { stopsBy, promotedFrom } = fencing({ smartShutdownTimeout: 0 }, { ...on130, detectSeconds: 25 });
    assert.ok(stopsBy > promotedFrom);
  });

  it("never stops a primary without the isolation check", () => {
    const spec = { probes: { liveness: { isolationCheck: { enabled: false } } } };
    for (const operatorVersion of VERSIONS) assert.equal(fencing(spec, { operatorVersion }).stopsBy, Infinity);
  });
});

describe("seconds without writes", () => {
  const expected = (detectSeconds, writes = "fail-over", extra = {}) =>
    secondsWithoutWrites(
      { ...specFor(detectSeconds, "1.30.2"), ...extra },
      { operatorVersion: "1.30.2", detectSeconds },
      { writes },
    );

  it("are none where writes continue, and have no end where they stop", () => {
    assert.equal(expected(undefined, "continue"), 0);
    assert.equal(expected(undefined, "stop"), null);
  });

  it("follow the detection time and the Cluster's own delay", () => {
    assert.equal(expected(35) - expected(25), 10);
    assert.equal(expected(25, "fail-over", { failoverDelay: 20 }) - expected(25), 20);
    assert.ok(expected(25) < expected(undefined));
  });
});
