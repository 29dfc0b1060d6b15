import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { readStackFile } from "../../io/stack-file";
import { checkout, makeFolder } from "../../lab/folders";
import { createStack } from "../../lab/pulumi";
import { apply, boardwise, get, kubectl, type Lab, pods, pulumi, startLab, up, waitFor } from "./support";

const POOL = ["db1", "db2", "db3"];

function deployment(name: string, replicas: number, placement = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: "app" }], ...placement } };
  const spec = { replicas, selector: { matchLabels: labels }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name, namespace: "default" }, spec };
}

describe("node groups", () => {
  let lab: Lab;

  async function nodesOf(selector: string, count: number, namespace = "default") {
    return waitFor(`${count} pods of ${selector} on nodes`, async () => {
      const nodes = (await pods(lab, namespace, selector)).flatMap((pod) => pod.spec?.nodeName ?? []);
      return nodes.length === count && [...new Set(nodes)].sort();
    });
  }

  async function schedulersRefusal(selector: string, namespace = "default") {
    return waitFor(`the scheduler to refuse ${selector}`, async () => {
      const conditions = (await pods(lab, namespace, selector)).flatMap((pod) => pod.status?.conditions ?? []);
      return conditions.find(({ reason }) => reason === "Unschedulable")?.message;
    });
  }

  /** A project with these files that has Boardwise installed, and the config of the lab's stack. */
  async function ownProject(source: string) {
    const cwd = makeFolder(lab.folders.state, "own");
    cpSync(join(checkout, source), cwd, { recursive: true });
    const modules = makeFolder(cwd, "node_modules");
    symlinkSync(checkout, join(modules, "boardwise"));
    for (const name of ["@pulumi", "tsx"]) symlinkSync(join(checkout, "node_modules", name), join(modules, name));
    await createStack(cwd, process.env as Record<string, string>);
    const file = join(cwd, "Pulumi.lab.yaml");
    const [own, { config }] = [file, lab.stackFile].map((path) => load(readFileSync(path, "utf8")) as any);
    const keys = ["boardwise:topology", "boardwise:nodeGroups"];
    writeFileSync(file, dump({ ...own, config: Object.fromEntries(keys.map((key) => [key, config[key]])) }));
    return cwd;
  }

  before(async () => {
    const nodeGroups = {
      staging: { nodes: ["app3"], labels: { environment: "staging" }, apartFrom: ["production"] },
      production: { nodes: ["app1", "app2"], labels: { environment: "production" } },
    };
    lab = await startLab({ nodeGroups }, "examples/Pulumi.database-pool.yaml");
    await up();
  });

  it("gives a tainted pool the database and nothing else", async () => {
    assert.deepEqual(await nodesOf("cnpg.io/podRole=instance", 3, "postgres"), POOL);
    await apply(deployment("anything", 12));
    await nodesOf("app=anything", 12);
    const onPool = (await get("pods", "--all-namespaces")).items.filter((pod) => POOL.includes(pod.spec.nodeName));
    assert.deepEqual([...new Set(onPool.map((pod) => pod.metadata.labels["cnpg.io/cluster"]))], ["pg"]);
  });

  it("keeps staging and production apart, from another Pulumi program", async () => {
    const cwd = await ownProject("examples/own-workloads");
    const args = ["up", "--yes", "--skip-preview", "--policy-pack", join(checkout, "policy")];
    const { code, stdout, stderr } = await pulumi(args, { cwd });
    assert.equal(code, 0, stdout + stderr);
    assert.deepEqual(await nodesOf("environment=staging", 3), ["app3"]);
    assert.ok((await nodesOf("environment=production", 3)).every((node) => ["app1", "app2"].includes(node)));
  });

  it("catches an unmatched selector and a missing toleration at preview, and the real scheduler agrees", async () => {
    const mistakes = [
      { name: "unmatched", nodeSelector: { "node-pool": "databases" }, refusal: /didn't match Pod's node affinity/ },
      { name: "intolerant", nodeSelector: { "node-pool": "database" }, refusal: /untolerated taint/ },
    ];
    const clusters = mistakes.map(({ name, nodeSelector }) => [name, { instances: 1, placement: { nodeSelector } }]);
    await lab.configure({ clusters: Object.fromEntries(clusters) });
    const preview = await pulumi(["preview"]);
    await lab.configure({ clusters: { unmatched: null, intolerant: null } });
    assert.notEqual(preview.code, 0);

    for (const { name, nodeSelector } of mistakes) {
      assert.match(preview.stdout + preview.stderr, new RegExp(`schedulable: Cluster/postgres/${name}`));
      const spec = { instances: 1, storage: { size: "1Gi" }, affinity: { nodeSelector } };
      const metadata = { name, namespace: "default" };
      const workload = deployment(name, 1, { nodeSelector });
      assert.match((await boardwise(["check", "-"], { input: JSON.stringify(workload) })).stdout, /schedulable/);
      await apply({ apiVersion: "postgresql.cnpg.io/v1", kind: "Cluster", metadata, spec }, workload);
    }
    for (const { name, refusal } of mistakes) {
      assert.match(await schedulersRefusal(`app=${name}`), refusal);
      assert.match(await schedulersRefusal(`cnpg.io/cluster=${name}`), refusal);
    }
  });

  it("touches no node when destroy is refused, even without a preview", async () => {
    const writes = lab.talos.applies.length;
    assert.notEqual((await pulumi(["destroy", "--yes", "--skip-preview"])).code, 0);
    assert.equal(lab.talos.applies.length, writes);
    assert.equal((await get("node", "db1")).spec.taints[0].key, "role");
  });

  it("lets a tainted group and the placement on it be removed in one run", async () => {
    const { database } = (await readStackFile(lab.stackFile)).config.nodeGroups as any;
    await lab.configure({ nodeGroups: { database: null }, clusters: { pg: { placement: null } } });
    const { code, stdout, stderr } = await pulumi(["preview"]);
    await lab.configure({ nodeGroups: { database }, clusters: { pg: { placement: { group: "database" } } } });
    assert.equal(code, 0, stdout + stderr);
  });

  it("names what a new taint would evict, and refuses if that is an instance", async () => {
    const taints = [{ key: "maintenance", effect: "NoExecute" }];
    await lab.configure({ nodeGroups: { quiet: { nodes: ["app3", "db3"], labels: { quiet: "yes" }, taints } } });
    const { code, stdout, stderr } = await pulumi(["up", "--yes", "--skip-preview"]);
    assert.notEqual(code, 0);
    assert.match(stdout + stderr, /warning: safe-change: Deployment\/default\/shop-staging.* evicts .* on app3/);
    assert.match(stdout + stderr, /safe-change: Cluster\/postgres\/pg: .* evicts pg-\d on db3/);
    assert.doesNotMatch(await kubectl("get", "nodes", "--output=json"), /maintenance/);
  });
});
