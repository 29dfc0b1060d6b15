import assert from "node:assert/strict";
import { join } from "node:path";
import { boardwise, folderWith } from "../support/cli";
import { worldOf } from "../support/stacks";

const pod = (name, spec) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name },
  spec: { containers: [{ name, image: name }], ...spec },
});
const onBoard = (board) => ({ nodeSelector: { "topology.bletchley/board": board } });
const why = (items, ...args) => boardwise(["why", "-", ...args], { input: JSON.stringify({ kind: "List", items }) });

describe("boardwise why", () => {
  it("answers from the declared nodes where there is no cluster, and says so", () => {
    const { status, json } = why([pod("web", onBoard("bletchley2"))], "--format", "json");
    assert.equal(status, 0);
    assert.deepEqual(json.feasible, ["rock5", "rock6", "rock7"]);
    assert.deepEqual(Object.keys(json.rejected), ["rock1", "rock2", "rock3", "rock4"]);
    assert.match(json.notChecked[0], /No real nodes were read/);
  });

  it("names a snapshot's taint and the smallest change, once for nodes that are alike", () => {
    const taints = [{ key: "role", value: "database", effect: "NoSchedule" }];
    const items = worldOf([]).nodes.map((node) => ({ ...node, spec: { taints } }));
    const folder = folderWith({ "nodes.json": { kind: "List", items } });
    const { status, stdout } = why([pod("web", {})], "--snapshot", join(folder, "nodes.json"));
    assert.equal(status, 1);
    assert.match(stdout, /None of 7 nodes can take it\./);
    assert.equal(stdout.match(/has the taint role=database:NoSchedule/g)?.length, 1);
    assert.match(stdout, /The smallest changes\n1\. .*tolerat/i);
  });

  it("explains every workload in a file, and leads with the one that has no node", () => {
    const { status, json } = why([pod("fine", {}), pod("stuck", onBoard("nowhere"))], "--offline", "--format", "json");
    assert.equal(status, 1);
    assert.deepEqual([json.subject, json.feasible, json.workloads.length], ["Pod/default/stuck", [], 2]);
  });

  it("does not answer from the declared nodes when the cluster is merely unreachable", () => {
    const kubeconfig = {
      clusters: [{ name: "c", cluster: { server: "https://127.0.0.1:1" } }],
      users: [{ name: "u", user: { token: "t" } }],
      contexts: [{ name: "admin@bletchley", context: { cluster: "c", user: "u" } }],
    };
    const env = { KUBECONFIG: join(folderWith({ config: kubeconfig }), "config") };
    const { status, stderr } = boardwise(["why", "-"], { env, input: JSON.stringify(pod("web", {})) });
    assert.equal(status, 2);
    assert.match(stderr, /127\.0\.0\.1:1.*--offline/s);
  });

  it("refuses a file with nothing that runs pods", () => {
    const { status, stderr } = why([{ apiVersion: "v1", kind: "Namespace", metadata: { name: "a" } }]);
    assert.equal(status, 2);
    assert.match(stderr, /no pod, workload, Cluster or Pooler/);
  });
});
