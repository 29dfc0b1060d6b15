import assert from "node:assert/strict";
import { serviceRoutes } from "../../lab/node/service-routes";
import { partition } from "../../lab/partitions";
import { hostsFile } from "../../lab/services/hosts";

describe("the lab's partitions", () => {
  /** A node's board is its first letter. */
  function split(names: string, voters: string, { off = "", cut = "" } = {}) {
    const nodes = names.split(" ").map((name) => ({ name, board: name[0]!, controlPlane: voters.includes(name) }));
    const { hasQuorum, switchOf } = partition(nodes, new Set(off.split(" ")), new Set(cut));
    return { hasQuorum, ...Object.fromEntries(switchOf) };
  }

  it("keeps the API until the majority is off", () => {
    const homelab = ["a1 a2 a3 b1", "a1 a2 a3"] as const;
    assert.equal(split(...homelab, { off: "a1 b1" }).hasQuorum, true);
    assert.equal(split(...homelab, { off: "a1 a2" }).hasQuorum, false);
  });

  it("does not take half for a majority", () => {
    assert.equal(split("a1 a2 b1 b2", "a1 a2 b1 b2", { cut: "b" }).hasQuorum, false);
  });

  it("leaves the API with a cut-off board that holds the majority, and the others with each other", () => {
    const expected = { hasQuorum: true, a: "main", b: "other", c: "other" };
    assert.deepEqual(split("a1 b1 c1", "a1", { cut: "a" }), expected);
  });

  it("counts cuts and power together", () => {
    const three = ["a1 b1 c1", "a1 b1 c1"] as const;
    assert.deepEqual(split(...three, { cut: "a" }), { hasQuorum: true, b: "main", c: "main" });
    assert.equal(split(...three, { cut: "a", off: "b1" }).hasQuorum, false);
  });

  it("never loses a managed control plane", () => {
    assert.deepEqual(split("a1 b1", "", { cut: "a", off: "b1" }), { hasQuorum: true, b: "main" });
  });
});

describe("the lab's Services", () => {
  const service = (spec = {}) => ({
    metadata: { namespace: "db", name: "pg" },
    spec: { clusterIP: "198.18.128.9", ports: [{ name: "sql", port: 5432 }], ...spec },
    status: { loadBalancer: { ingress: [{ ip: "192.0.2.10" }] } },
  });
  const slice = (endpoints: any[], namespace = "db") => ({
    metadata: { namespace, labels: { "kubernetes.io/service-name": "pg" } },
    addressType: "IPv4",
    ports: [{ name: "sql", port: 6432 }],
    endpoints,
  });
  const ready = { addresses: ["ready"], nodeName: "n1", conditions: { ready: true, serving: true } };
  const leaving = { addresses: ["leaving"], nodeName: "n2", conditions: { ready: false, serving: true } };
  const failing = { addresses: ["failing"], nodeName: "n2", conditions: { ready: false, serving: false } };
  const routes = (spec: object, slices: any[], node = "n1") =>
    serviceRoutes([service(spec)], slices, node).map(
      ({ host, port, backends }) => `${host}:${port} > ${backends.map((to) => `${to.host}:${to.port}`)}`,
    );

  it("forwards both addresses to the ready endpoints of that namespace", () => {
    assert.deepEqual(routes({}, [slice([ready, leaving, failing]), slice([ready], "other")]), [
      "198.18.128.9:5432 > ready:6432",
      "192.0.2.10:5432 > ready:6432",
    ]);
  });

  it("falls back on an endpoint that is leaving but still serves", () => {
    assert.equal(routes({}, [slice([leaving, failing])])[0], "198.18.128.9:5432 > leaving:6432");
  });

  it("keeps outside traffic on the node under the Local policy", () => {
    assert.deepEqual(routes({ externalTrafficPolicy: "Local" }, [slice([ready])], "n2"), [
      "198.18.128.9:5432 > ready:6432",
      "192.0.2.10:5432 > ",
    ]);
  });

  it("gives a Service its short name only in its own namespace", () => {
    assert.match(hostsFile("db", [service()], new Map()), /^198\.18\.128\.9 pg\.db\.svc\.cluster\.local .* pg$/m);
    assert.doesNotMatch(hostsFile("apps", [service()], new Map()), / pg$/m);
  });

  it("lets a fixed name hide a Service's", () => {
    const lines = hostsFile("db", [service()], new Map([["pg.db.svc", "198.18.0.3"]])).split("\n");
    assert.deepEqual(
      lines.filter((line) => line.split(" ").includes("pg.db.svc")),
      ["198.18.0.3 pg.db.svc"],
    );
  });
});
