import assert from "node:assert/strict";
import fc from "fast-check";
import { formatBytes, formatCores, parseQuantity } from "../../core/kubernetes/quantity";
import { podRequests } from "../../core/scheduler/resources";

const seeded = { seed: 4 };

describe("quantities", () => {
  it("reads every form that Kubernetes does", () => {
    const values = {
      "100m": 0.1,
      "1.5": 1.5,
      ".5": 0.5,
      "5.": 5,
      "+2": 2,
      "1Ki": 1024,
      "1.5Gi": 1.5 * 2 ** 30,
      "1k": 1e3,
      "1E": 1e18,
      "1E3": 1e3,
      "12e-1": 1.2,
      "250000000n": 0.25,
      "5u": 5e-6,
    };
    for (const [text, value] of Object.entries(values)) assert.equal(parseQuantity(text), value, text);
    assert.equal(parseQuantity(2), 2);
  });

  it("reads nothing else", () => {
    for (const text of [
      "",
      "Gi",
      "1GB",
      "1K",
      "1ki",
      "1 Gi",
      " 1",
      "1e",
      "0x10",
      "1e999",
      "1.2.3",
      null,
      {},
      Number.NaN,
    ]) {
      assert.equal(parseQuantity(text), undefined, String(text));
    }
    fc.assert(
      fc.property(fc.string(), (text) => Number.isFinite(parseQuantity(text) ?? 0)),
      seeded,
    );
  });

  it("gives one amount one value, however it is written", () => {
    const property = fc.property(fc.nat(1_000_000), (amount) => {
      assert.equal(parseQuantity(`${amount}Gi`), parseQuantity(`${amount * 1024}Mi`));
      assert.equal(parseQuantity(`${amount}m`), parseQuantity(`${amount * 1000}u`));
      assert.equal(parseQuantity(`${amount}M`), parseQuantity(`${amount}e6`));
    });
    fc.assert(property, seeded);
  });

  it("reads back what it writes", () => {
    fc.assert(
      fc.property(fc.nat(500_000), (milli) => parseQuantity(formatCores(milli / 1000)) === milli / 1000),
      seeded,
    );
    fc.assert(
      fc.property(fc.maxSafeNat(), (bytes) => Math.abs(parseQuantity(formatBytes(bytes))! - bytes) <= bytes * 0.05),
      seeded,
    );
  });
});

describe("a pod's requests", () => {
  const asking = (cpu, rest = {}) => ({ name: "c", resources: { requests: { cpu } }, ...rest });
  const sidecar = (cpu) => asking(cpu, { restartPolicy: "Always" });

  it("are counted in exact millicores", () => {
    fc.assert(
      fc.property(fc.nat(64_000), (milli) => podRequests({ containers: [asking(`${milli / 1000}`)] }).cpu === milli),
      seeded,
    );
  });

  it("add to an init container only the sidecars that start before it", () => {
    assert.equal(podRequests({ containers: [asking("1")], initContainers: [sidecar("1"), asking("3")] }).cpu, 4000);
    assert.equal(podRequests({ containers: [asking("1")], initContainers: [asking("3"), sidecar("1")] }).cpu, 3000);
    assert.equal(podRequests({ containers: [asking("3")], initContainers: [asking("1"), sidecar("1")] }).cpu, 4000);
  });

  it("come from the limit where there is no request, from the pod where it has its own, and include the overhead", () => {
    const limited = { name: "c", resources: { requests: { cpu: "1" }, limits: { cpu: "2", memory: "1Ki" } } };
    assert.deepEqual(podRequests({ containers: [limited] }), { cpu: 1000, memory: 1024 });
    const spec = { containers: [limited], resources: { requests: { cpu: "3" } }, overhead: { cpu: "100m" } };
    assert.deepEqual(podRequests(spec), { cpu: 3100, memory: 1024 });
  });
});
