import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { Boardwise, podPlacement } from "../../components";
import { registrations } from "../support/pulumi";
import { homelabConfig } from "../support/stacks";

const backup = { endpoint: "http://garage.garage.svc:3900", bucket: "postgres", region: "garage" };
const keys = { backupAccessKeyId: "planted-id", backupSecretAccessKey: "planted-key" };
const CLUSTER = "kubernetes:postgresql.cnpg.io/v1:Cluster";

/** No test may reach the user's own cluster. */
const kubernetes = { kubeconfig: join(tmpdir(), "boardwise-no-kubeconfig") };

async function deploy(changes = {}) {
  let made: Boardwise;
  const resources = await registrations(
    async () => {
      made = await Boardwise.create("b", homelabConfig({ kubernetes, ...keys, ...changes }));
    },
    ({ type, inputs }) =>
      type === "pulumi:index:Stash" ? { output: inputs.input } : { ca: "PEM", passwords: { mine: "their-password" } },
  );
  const one = (type, name = "") =>
    resources.find((resource) => resource.type.endsWith(type) && resource.name.endsWith(name));
  const needs = (resource) => {
    const direct = resources.filter(({ urn }) => resource.after.includes(urn));
    return [...new Set([...direct, ...direct.flatMap(needs)])];
  };
  return { resources, one, needs, clusters: made!.clusters };
}

/** What Pulumi would store unencrypted. */
function plain(value) {
  return JSON.stringify(value, (_, part) =>
    part?.[pulumi.runtime.specialSigKey] === pulumi.runtime.specialSecretSig ? "[secret]" : part,
  );
}

describe("Boardwise", () => {
  it("creates a Cluster after all that it needs to run", async () => {
    const { one, needs } = await deploy({ clusters: { pg: { backup } } });
    const needed = needs(one(CLUSTER));
    const wanted = [
      one(":Node", "rock3"),
      one(":Node", "rock5"),
      one(":Release", "cnpg"),
      one(":Webhook", "-operator"),
    ];
    wanted.push(
      one(":Release", "barman-cloud"),
      one(":ObjectStore"),
      one(":Namespace", "postgres"),
      one(":Secret", "pg.store"),
    );
    for (const resource of wanted) assert.ok(needed.includes(resource), resource?.name);
  });

  it("creates an address pool only once MetalLB's webhook answers", async () => {
    const { one, needs } = await deploy();
    assert.ok(needs(one(":IPAddressPool")).includes(one(":Webhook", "metallb")));
    assert.equal(
      one(":Namespace", "metallb-system").inputs.metadata.labels["pod-security.kubernetes.io/enforce"],
      "privileged",
    );
  });

  it("protects the Cluster, its namespace and its passwords, and through them its address", async () => {
    const { resources, one, needs } = await deploy();
    const guarded = resources.filter((resource) => resource.protect);
    assert.deepEqual(guarded.map(({ type }) => type.split(":").at(-1)).sort(), [
      "Cluster",
      "Namespace",
      "Serving",
      "Stash",
    ]);
    const kept = guarded.flatMap(needs);
    for (const type of [":Service", ":L2Advertisement", ":Database", ":ScheduledBackup", ":Secret"])
      assert.ok(kept.includes(one(type)), type);
  });

  it("protects a shared namespace until its last Cluster lets go", async () => {
    const protects = async (clusters) => (await deploy({ clusters })).one(":Namespace", "postgres").protect;
    assert.equal(await protects({ pg: { protect: false }, other: {} }), true);
    assert.equal(await protects({ pg: { protect: false } }), false);
  });

  it("gives every resource a parent, and every Kubernetes object the one provider and a fixed name", async () => {
    const { resources, one } = await deploy({ clusters: { pg: { backup, pooler: {}, alerts: {} } } });
    assert.deepEqual(
      resources.filter(({ parent }) => !parent.includes("boardwise:index")).map(({ name }) => name),
      ["b"],
    );
    const provider = one("providers:kubernetes");
    assert.equal(provider.inputs.clusterIdentifier, "boardwise");
    for (const resource of resources.filter(({ type }) => type.startsWith("kubernetes:"))) {
      assert.ok(resource.provider.startsWith(provider.urn), resource.name);
      assert.ok(resource.inputs.name ?? resource.inputs.metadata.name, resource.name);
    }
  });

  it("keeps keys and passwords secret, in inputs and outputs", async () => {
    const databases = {
      umami: { secret: { namespace: "umami" } },
      lldap: { passwordSecret: "mine", secret: { namespace: "auth" } },
    };
    const { resources, clusters } = await deploy({ clusters: { pg: { backup, databases } } });
    const uri = new URL(await (clusters.pg.uri as any).promise());
    assert.match(uri.password, /^[0-9a-f]{48}$/);
    assert.equal(uri.host, "192.0.2.10:5432");
    assert.equal(new URL(await (clusters.pg.databases.lldap as any).promise()).password, "their-password");
    for (const output of [clusters.pg.uri, ...Object.values(clusters.pg.databases)])
      assert.ok(await pulumi.isSecret(output));
    const inputs = resources.map((resource) => resource.inputs);
    assert.match(JSON.stringify(inputs), /planted-key/);
    assert.doesNotMatch(plain(inputs), /planted|their-password|[0-9a-f]{48}/);
  });

  it("outputs the proved layout", async () => {
    const { clusters } = await deploy();
    assert.deepEqual(clusters.pg.layout, { boards: { bletchley1: 2, bletchley2: 1 }, pending: 0, sharesNode: false });
  });

  it("leaves out an operator and a MetalLB that are already there", async () => {
    const { resources } = await deploy({
      operator: { install: false },
      metallb: null,
      clusters: { pg: { backup: null } },
    });
    assert.deepEqual(
      resources.filter(({ type }) => /:(Release|Webhook)$/.test(type)),
      [],
    );
  });

  const refusals: [string, object, RegExp][] = [
    ["a mistake in the config", { clusters: { pg: { instanses: 3 } } }, /clusters.pg.instanses: Unknown key/],
    ["a home with too few nodes", { clusters: { pg: { instances: 6 } } }, /schedulable: Cluster\/postgres\/pg/],
    [
      "an override that breaks the board rules",
      { clusters: { pg: { overrides: { affinity: { podAntiAffinityType: "preferred" } } } } },
      /distinct-nodes/,
    ],
    [
      "a missing secret",
      { backupAccessKeyId: null, clusters: { pg: { backup } } },
      /config set --secret boardwise:backupAccessKeyId/,
    ],
  ];
  for (const [what, changes, message] of refusals) {
    it(`refuses ${what} with no stack trace, before it registers anything`, async () => {
      const resources = await registrations(() =>
        assert.rejects(Boardwise.create("b", homelabConfig({ kubernetes, ...keys, ...changes })), (error: Error) => {
          assert.match(error.message, message);
          assert.equal(error.stack, error.message);
          return pulumi.RunError.isInstance(error);
        }),
      );
      assert.deepEqual(resources, []);
    });
  }
});

describe("podPlacement", () => {
  const taint = { key: "env", value: "staging", effect: "NoSchedule" } as const;
  const config = {
    topology: homelabConfig().topology,
    nodeGroups: { staging: { nodes: ["rock7"], labels: { env: "staging" }, taints: [taint] } },
  };

  it("turns a group, or a block that names one, into pod-spec fields", () => {
    const tolerations = [{ ...taint, operator: "Equal" }];
    assert.deepEqual(podPlacement("staging", config), { nodeSelector: { env: "staging" }, tolerations });
    const narrowed = podPlacement({ group: "staging", nodeSelector: { disk: "nvme" } }, config);
    assert.deepEqual(narrowed, { nodeSelector: { env: "staging", disk: "nvme" }, tolerations });
  });

  it("refuses typos", () => {
    assert.throws(() => podPlacement("stagin", config), /Did you mean staging/);
    assert.throws(() => podPlacement({ nodeSelecter: {} } as any, config), /Did you mean nodeSelector/);
  });
});
