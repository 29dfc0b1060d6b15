import assert from "node:assert/strict";
import { measure, median } from "../../lab/drill/measure";
import { newFacts, timeline } from "../../lab/drill/timeline";

let serial = 0;

/** One write a second, from one second to another. */
function writing(from, to, timeline = 1) {
  return Array.from({ length: to - from + 1 }, (_, index) => {
    const at = (from + index) * 1000;
    return { id: String(serial++), sentAt: at - 10, acknowledgedAt: at, timeline };
  });
}

/** An outage from second 10 to second 100. */
function measured(writes, rest = {}) {
  return measure({ writes: { beside: [], ...writes }, startedAt: 10_000, endedAt: 100_000, ...rest });
}

describe("measuring a drill", () => {
  it("sees writes continue", () => {
    const { writes, secondsWithoutWrites, addressAnswers } = measured({ service: writing(0, 120) });
    assert.deepEqual([writes, secondsWithoutWrites, addressAnswers], ["continue", 1, null]);
  });

  it("times a failover at the address", () => {
    const result = measured({
      service: [...writing(0, 10), ...writing(70, 120, 2)],
      address: [...writing(0, 10), ...writing(74, 120, 2)],
    });
    assert.deepEqual([result.writes, result.secondsWithoutWrites, result.addressAnswers], ["fail-over", 64, true]);
  });

  it("calls it a stop when writes come back only after the outage", () => {
    const result = measured({ service: [...writing(0, 10), ...writing(130, 140, 2)] });
    assert.deepEqual([result.writes, result.secondsWithoutWrites], ["stop", 120]);
    assert.equal(measured({ service: writing(0, 10) }).secondsWithoutWrites, null);
  });

  it("tells a silent address from a stopped database", () => {
    const result = measured({ service: writing(0, 120), address: [...writing(0, 10), ...writing(110, 120)] });
    assert.deepEqual([result.writes, result.addressAnswers, result.secondsWithoutWrites], ["continue", false, 1]);
  });

  it("counts acknowledged writes that are gone, and does not guess where the table was not read", () => {
    const [service, beside] = [[...writing(0, 10), ...writing(70, 120, 2)], writing(0, 40)];
    const kept = new Set([...service, ...beside.slice(0, 11)].map(({ id }) => id));
    assert.equal(measured({ service, beside }, { kept }).writesLost, 30);
    assert.equal(measured({ service, beside }).writesLost, null);
  });

  it("sees two primaries only where the old one writes after the new one started", () => {
    const service = [...writing(0, 10), ...writing(70, 120, 2)];
    assert.equal(measured({ service, beside: writing(0, 69) }).twoPrimaries, false);
    assert.equal(measured({ service, beside: writing(0, 71) }).twoPrimaries, true);
    assert.equal(measured({ service, beside: writing(0, 69) }, { promotedAt: 67_000 }).twoPrimaries, true);
    assert.equal(measured({ service, beside: [...writing(0, 40), ...writing(105, 106)] }).twoPrimaries, true);
  });

  it("takes the median", () => {
    assert.deepEqual([median([9, 100, 10]), median([4, 1, 2, 3]), median([])], [10, 2.5, undefined]);
  });
});

describe("a drill's timeline", () => {
  it("merges the cluster's changes with the writers' breaks", () => {
    const happenings = [
      { at: 1000, what: "long before" },
      { at: 60_000, what: "rock1 is not ready" },
    ];
    const writes = { service: [...writing(0, 9), ...writing(70, 120, 2)], beside: writing(0, 40) };
    assert.deepEqual(timeline(happenings, writes, 10_000, 120_000), [
      { seconds: 0, what: "writes inside the cluster stop" },
      { seconds: 30, what: "writes beside the first primary stop" },
      { seconds: 50, what: "rock1 is not ready" },
      { seconds: 60, what: "writes inside the cluster resume, on another primary" },
    ]);
  });

  it("tells only what changed", () => {
    const before = new Map(Object.entries({ a: "a is up", b: "b is up" }));
    const after = new Map(Object.entries({ a: "a is up", b: "b is down", c: "c is up" }));
    assert.deepEqual(newFacts(before, after), ["b is down", "c is up"]);
  });
});
