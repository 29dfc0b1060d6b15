import assert from "node:assert/strict";
import { toMarkdown } from "../../cli/output/markdown";
import { drillReport } from "../../lab/drill/report";
import { surprises } from "../../lab/drill/verdict";
import { compare } from "../../lab/drill/versus";

const trial = {
  event: "node-lost",
  target: "rock1",
  primaryOn: "bletchley1",
  writes: "fail-over",
  secondsWithoutWrites: 80,
  addressAnswers: true,
  canLoseAcknowledgedWrites: true,
};

const observed = {
  writes: "fail-over",
  secondsWithoutWrites: 85,
  addressAnswers: true,
  writesLost: 2,
  writesAcknowledged: 400,
  twoPrimaries: false,
  healed: true,
  disturbed: ["pg-1"],
};

function result(changes = {}) {
  const seen = { ...observed, ...changes };
  const timeline = [{ seconds: 0, what: "rock1 loses power" }];
  return {
    name: "node-lost:home",
    ...trial,
    predicted: trial,
    observed: seen,
    surprises: surprises(trial, seen),
    timeline,
  };
}

const runOf = (...drills) => ({ cluster: "postgres/pg", drills, notRun: [] });

describe("a drill's verdict", () => {
  it("accepts what was predicted, and anything quicker", () => {
    assert.deepEqual(surprises(trial, observed), []);
    assert.deepEqual(surprises(trial, { ...observed, secondsWithoutWrites: 30, writesLost: 0 }), []);
  });

  for (const [what, predicted, seen, message] of [
    ["another outcome", {}, { writes: "stop", secondsWithoutWrites: 500 }, /"fail-over".*"stop"/],
    ["a long pause", {}, { secondsWithoutWrites: 140 }, /140 s, against 80 s/],
    ["a silent address", {}, { addressAnswers: false }, /did not answer/],
    ["lost writes", { canLoseAcknowledgedWrites: false }, {}, /2 acknowledged writes/],
    ["two primaries", {}, { twoPrimaries: true }, /Two primaries/],
    ["an eviction without cause", { event: "brief-cut" }, {}, /disturbed pg-1/],
    ["a Cluster that stays broken", {}, { healed: false }, /did not heal/],
  ]) {
    it(`is wrong for ${what}`, () => {
      const found = surprises({ ...trial, ...predicted }, { ...observed, ...seen });
      assert.equal(found.length, 1);
      assert.match(found[0], message);
    });
  }
});

describe("the drills' report", () => {
  it("sets what happened beside the prediction, and says what was not checked or run", () => {
    const run = { ...runOf(result(), result({ writesLost: null, healed: false })), notRun: ["brief-cut"] };
    const markdown = toMarkdown(drillReport(run));
    assert.match(markdown, /\| fail-over, 80 s \| fail-over, 85 s \| 2 of 400 \| no \| yes \| held \|/);
    assert.match(markdown, /\| not checked \| no \| \*\*no\*\* \| \*\*wrong\*\* \|/);
    assert.match(markdown, /rock1 loses power.*1 of 2 predictions held.*Not run.*brief-cut/s);
  });

  it("compares medians, counting a round that never recovered as the longest", () => {
    const rounds = (...seconds) => runOf(...seconds.map((secondsWithoutWrites) => result({ secondsWithoutWrites })));
    const [row] = compare("a=1", rounds(80, 70, 110), rounds(30, null, 40)).medians;
    assert.deepEqual([row.without.median, row.with.median, row.ratio], [80, 40, 0.5]);
    assert.equal(compare("a=1", rounds(80), rounds(null)).medians[0].ratio, null);
  });
});
