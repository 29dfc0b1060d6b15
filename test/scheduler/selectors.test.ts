import assert from "node:assert/strict";
import fc from "fast-check";
import { matchesNodeSelector, matchesSelector, meets, requirementsOf } from "../../core/kubernetes/selectors";
import { BoundPods } from "../../core/scheduler/bound-pods";

const seeded = { seed: 4 };
const key = fc.constantFrom("a", "b", "constructor");
const value = fc.constantFrom("", "1", "x");
const labels = fc.dictionary(key, value, { noNullPrototype: true });
const values = fc.array(value, { minLength: 1, maxLength: 2 });
const requirement = fc.record({ key, operator: fc.constantFrom("In", "NotIn", "Exists", "DoesNotExist"), values });
const selector = fc.record({ matchLabels: labels, matchExpressions: fc.array(requirement, { maxLength: 2 }) });

describe("selectors", () => {
  it("match everything when empty, and nothing when missing", () => {
    fc.assert(
      fc.property(labels, (set) => matchesSelector({}, set) && !matchesSelector(undefined, set)),
      seeded,
    );
  });

  it("have operators that are each other's opposites", () => {
    const property = fc.property(key, values, labels, (key, values, set) => {
      assert.notEqual(meets({ key, operator: "In", values }, set), meets({ key, operator: "NotIn", values }, set));
      assert.equal(meets({ key, operator: "Exists" }, set), Object.keys(set).includes(key));
      assert.equal(meets({ key, operator: "DoesNotExist" }, set), !Object.keys(set).includes(key));
    });
    fc.assert(property, seeded);
  });

  it("match when all their requirements are met", () => {
    fc.assert(
      fc.property(
        selector,
        labels,
        (it, set) => matchesSelector(it, set) === requirementsOf(it).every((each) => meets(each, set)),
      ),
      seeded,
    );
  });

  it("compare only whole numbers with Gt and Lt", () => {
    const above = (gen, bound = "9") => meets({ key: "gen", operator: "Gt", values: [bound] }, { gen });
    assert.deepEqual(
      [above("10"), above("9"), above("10.5"), above("new"), above("10", "x")],
      [true, false, false, false, false],
    );
    assert.equal(meets({ key: "gen", operator: "Lt", values: ["9"] }, {}), false);
  });

  it("take a node that matches any one term, and none by an empty term", () => {
    const term = fc.record({ matchExpressions: fc.array(requirement, { maxLength: 2 }) });
    const property = fc.property(fc.array(term, { maxLength: 3 }), labels, (nodeSelectorTerms, set) => {
      const expected = nodeSelectorTerms.some((it) => it.matchExpressions.length > 0 && matchesSelector(it, set));
      return matchesNodeSelector({ nodeSelectorTerms }, { metadata: { labels: set } }) === expected;
    });
    fc.assert(property, seeded);
  });

  it("find through the index each pod that they match, once", () => {
    const property = fc.property(fc.array(labels), selector, (sets, it) => {
      const pods = sets.map((set) => ({ metadata: { labels: set } }));
      const bound = new BoundPods();
      for (const pod of pods) {
        bound.add(pod, "node");
        bound.candidates(it);
      }
      for (const pod of pods.splice(0, 2)) bound.remove(pod);
      const matching = (all) => all.filter((pod) => matchesSelector(it, pod.metadata.labels));
      assert.deepEqual(
        matching(bound.candidates(it))
          .map((pod) => pods.indexOf(pod))
          .sort(),
        matching(pods)
          .map((pod) => pods.indexOf(pod))
          .sort(),
      );
    });
    fc.assert(property, seeded);
  });
});
