import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ApiError, NoClusterError } from "../../io/kubernetes";
import { describeState } from "../../operations/clusters";
import { Drain } from "../../operations/drain";
import { folderWith } from "../support/cli";
import { atEveryInterruption, FakeCluster } from "./fake-cluster";
import { ALL, budget, database, nodes, pod, ready } from "./objects";

function drain(
  fake: FakeCluster,
  names: string[],
  { command = undefined as string | undefined, allowOutage = false, signal = undefined as any } = {},
) {
  return new Drain(fake.session(signal), { choose: () => names, command, allowOutage }, new Set()).run(() => {});
}

/** A command that notes each node that it is run for. */
function recorder() {
  const file = join(folderWith({ log: "" }), "log");
  return {
    command: `echo "$BOARDWISE_NODE" >> ${file}`,
    ran: () => readFileSync(file, "utf8").split("\n").slice(0, -1),
  };
}

const changes = (fake: FakeCluster) => fake.writes.filter((write) => !write.startsWith("mark"));
const marks = (fake: FakeCluster) =>
  fake.all("Node").flatMap(({ metadata }) => Object.keys(metadata.annotations ?? {}));

function once(fake: FakeCluster, event: string, act: () => void) {
  fake.onEvent = (happened) => {
    if (happened !== event) return;
    fake.onEvent = () => {};
    act();
  };
}

describe("carrying out a drain", () => {
  const homelab = (...more: any[][]) => new FakeCluster(nodes(), database(["rock1", "rock5", "rock2"]), ...more);

  it("promotes at home, cordons, evicts, and leaves what belongs to the node", async () => {
    const fake = homelab([pod("web", "rock1"), pod("agent", "rock1", { owner: "DaemonSet/agent" })]);
    await drain(fake, ["rock1"]);
    assert.deepEqual(fake.writes, ["promote pg-3", "cordon rock1", "evict pg-1", "evict web"]);
    await drain(fake, ["rock1"]);
    assert.equal(fake.writes.length, 4);
  });

  it("takes every node in turn, with one switchover and two instances ready throughout", async () => {
    const [fake, { command, ran }] = [homelab(), recorder()];
    await drain(fake, ALL, { command });
    assert.deepEqual(ran(), [...ALL.slice(1), "rock1"]);
    assert.deepEqual(
      fake.writes.filter((write) => write.startsWith("promote")),
      ["promote pg-3"],
    );
    assert.deepEqual([fake.fewestReady, fake.cordoned, marks(fake)], [2, [], []]);
  });

  for (const [name, on] of Object.entries({
    "three instances": ["rock1", "rock5", "rock2"],
    "a primary that must leave home": ["rock1", "rock5"],
  })) {
    it(`finishes when run again after a crash at any moment, with ${name}`, async () => {
      let log = recorder();
      const run = (fake) => drain(fake, on, log);
      const make = () => {
        log = recorder();
        return new FakeCluster(nodes(), database(on), [pod("web", "rock1")]);
      };
      const moments = await atEveryInterruption(make, run, async (fake) => {
        await run(fake);
        assert.deepEqual([fake.cordoned, marks(fake), fake.fewestReady], [[], [], on.length - 1]);
        assert.notEqual(fake.find("Pod", fake.primary).spec.nodeName, "rock5");
        assert.deepEqual(new Set(log.ran()), new Set(on));
        assert.deepEqual(
          fake.writes.filter((write) => /^(force|delete)/.test(write)),
          [],
        );
      });
      assert.ok(moments > 30);
    });
  }

  it("stops where a command fails, says what it left, and goes on from there", async () => {
    const [fake, { command, ran }] = [homelab(), recorder()];
    const flag = join(folderWith(), "mended");
    const failing = {
      command: `${command}; [ "$BOARDWISE_NODE" != rock5 ] || [ -e ${flag} ] || { touch ${flag}; exit 3; }`,
    };
    await assert.rejects(drain(fake, ["rock2", "rock5", "rock6"], failing), /command for rock5 exited with 3/);
    assert.deepEqual(await describeState(fake.session(), new Set()), [
      "Cordoned by Boardwise: rock5.",
      "postgres/pg: the primary is pg-1 on rock1; pg-2 is Pending.",
    ]);
    await drain(fake, ["rock2", "rock5", "rock6"], failing);
    assert.deepEqual(ran(), ["rock2", "rock5", "rock5", "rock6"]);
  });

  it("runs the command again in a later run, and runs another command after an unfinished one", async () => {
    const [fake, { command, ran }] = [homelab(), recorder()];
    await assert.rejects(drain(fake, ["rock6", "rock7"], { command: '[ "$BOARDWISE_NODE" = rock6 ]' }));
    await drain(fake, ["rock6"], { command });
    await drain(fake, ["rock6"], { command });
    assert.deepEqual(ran(), ["rock6", "rock6"]);
  });

  it("changes nothing when any node is blocked, even where outages are allowed", async () => {
    const fake = new FakeCluster(nodes(), database(["rock4"]));
    await assert.rejects(drain(fake, ["rock6", "rock4"], { allowOutage: true }), /rock4 is blocked/);
    assert.deepEqual(fake.writes, []);
  });

  it("causes an outage only when allowed", async () => {
    const fake = new FakeCluster(nodes(), database(["rock4"], { spec: { enablePDB: false } }));
    await assert.rejects(drain(fake, ["rock4"]), /--allow-outage/);
    assert.deepEqual(fake.writes, []);
    await drain(fake, ["rock4"], { allowOutage: true, command: "true" });
    assert.deepEqual(changes(fake), ["cordon rock4", "evict pg-1", "uncordon rock4"]);
  });

  it("never forces a pod that a budget holds, and goes on once it is let go", async () => {
    const fake = homelab([pod("web", "rock6")]);
    fake.held.add("web");
    await assert.rejects(
      drain(fake, ["rock6"], { command: "false" }),
      /after 60 s.*web is held by a disruption budget/,
    );
    assert.deepEqual(fake.writes, ["cordon rock6"]);
    once(fake, "sleep", () => fake.held.clear());
    await drain(fake, ["rock6"]);
    assert.deepEqual(fake.writes, ["cordon rock6", "evict web"]);
  });

  it("waits for a budget that the node before has used up", async () => {
    const labels = { app: "web" };
    const fake = homelab([pod("web", "rock7", { labels }), budget("web", labels, {}, { disruptionsAllowed: 1 })]);
    once(fake, "after cordon rock6", () =>
      fake.change("PodDisruptionBudget", "web", { status: { disruptionsAllowed: 0 } }),
    );
    await assert.rejects(drain(fake, ["rock6", "rock7"]), /after 60 s.*allows no disruption/);
    assert.deepEqual(fake.cordoned, ["rock6"]);
  });

  it("evicts a pod that tolerates the cordon only once", async () => {
    const tolerant = (name) => pod(name, "rock6", { spec: { tolerations: [{ operator: "Exists" }] } });
    const fake = homelab([tolerant("web-1")]);
    once(fake, "after evict web-1", () => fake.add(tolerant("web-2")));
    await drain(fake, ["rock6"]);
    assert.deepEqual(fake.writes, ["cordon rock6", "evict web-1"]);
  });

  describe("never uncordons", () => {
    const foreign = { managedFields: [{ manager: "kubectl", fieldsV1: { "f:spec": { "f:unschedulable": {} } } }] };
    const cases = {
      "a node that was cordoned before": (fake) => fake.change("Node", "rock6", { spec: { unschedulable: true } }),
      "a node that someone cordons just before it does": (fake) =>
        once(fake, "before cordon rock6", () => fake.change("Node", "rock6", { spec: { unschedulable: true } })),
      "someone else's cordon under a mark of its own": (fake) =>
        fake.change("Node", "rock6", {
          metadata: { annotations: { "boardwise/cordoned": "true" }, ...foreign },
          spec: { unschedulable: true },
        }),
    };
    for (const [name, arrange] of Object.entries(cases)) {
      it(name, async () => {
        const fake = homelab();
        arrange(fake);
        await drain(fake, ["rock6"], { command: "true" });
        assert.deepEqual([changes(fake), fake.cordoned], [[], ["rock6"]]);
      });
    }

    it("a node that is shown as Ready but has sent no heartbeat since the command", async () => {
      const fake = homelab();
      fake.silent.add("rock3");
      await assert.rejects(drain(fake, ["rock3", "rock6"], { command: "true" }), /rock3 has sent no new heartbeat/);
      assert.deepEqual(changes(fake), ["cordon rock3"]);
    });
  });

  describe("stops", () => {
    const surprises: Record<string, [(fake: FakeCluster) => void, RegExp]> = {
      "another node goes down": [
        (fake) => fake.change("Node", "rock7", { status: { conditions: ready(false) } }),
        /rock7 has gone down/,
      ],
      "a primary changes by itself": [
        (fake) => fake.change("Cluster", "pg", { status: { targetPrimary: "pg-2" } }),
        /changed from pg-1 to pg-2/,
      ],
      "a Cluster does not become whole": [
        (fake) => Object.assign(fake.health, { "pg-2": { is: "disconnected" } }),
        /pg-2 is not streaming/,
      ],
      "a node gets a pod that blocks it": [(fake) => fake.add(pod("debug", "rock1", { owner: null })), /no controller/],
      "the replica at home is cordoned": [
        (fake) => fake.change("Node", "rock2", { spec: { unschedulable: true } }),
        /leave home/,
      ],
    };
    for (const [name, [act, message]] of Object.entries(surprises)) {
      it(`before the next node when ${name}`, async () => {
        const fake = homelab();
        once(fake, "after uncordon rock6", () => act(fake));
        await assert.rejects(drain(fake, ["rock6", "rock1"], { command: "true", allowOutage: true }), message);
        assert.deepEqual(changes(fake), ["cordon rock6", "uncordon rock6"]);
      });
    }

    it("before the command when the quorum has come to need the node", async () => {
      const [fake, { command, ran }] = [homelab(), recorder()];
      once(fake, "after cordon rock3", () =>
        fake.change("Node", "rock2", { spec: { unschedulable: true }, status: { conditions: ready(false) } }),
      );
      await assert.rejects(drain(fake, ["rock3"], { command, allowOutage: true }), /etcd loses/);
      assert.deepEqual(ran(), []);
    });

    it("rather than evict an instance that has just become the primary", async () => {
      const fake = homelab();
      once(fake, "before evict pg-2", () => {
        fake.change("Cluster", "pg", { status: { targetPrimary: "pg-2" } });
        fake.tick();
      });
      await assert.rejects(drain(fake, ["rock5"]), /primary/);
      assert.deepEqual(fake.writes, ["cordon rock5"]);
    });

    it("when someone uncordons the node under it", async () => {
      const fake = homelab();
      once(fake, "after cordon rock5", () => fake.change("Node", "rock5", { spec: { unschedulable: null } }));
      await assert.rejects(drain(fake, ["rock5"]), /has uncordoned rock5/);
    });

    it("when it is interrupted", async () => {
      const [fake, controller] = [homelab(), new AbortController()];
      once(fake, "after promote pg-3", () => controller.abort());
      await assert.rejects(drain(fake, ["rock1"], { signal: controller.signal }), /Interrupted/);
      assert.deepEqual(fake.writes, ["promote pg-3"]);
    });
  });

  for (const [name, error] of Object.entries({
    "is away": new NoClusterError("unreachable", "no route"),
    "fails to list": new ApiError(500, "etcd", "GET"),
  })) {
    it(`does not take a node for empty while the API ${name}`, async () => {
      const fake = homelab([pod("web", "rock6")]);
      const { list } = fake.api;
      once(fake, "after cordon rock6", () => {
        fake.api.list = (path) => (path.endsWith("/pods") ? Promise.reject(error) : list(path));
        once(fake, "sleep", () => Object.assign(fake.api, { list }));
      });
      await drain(fake, ["rock6"]);
      assert.deepEqual(fake.writes, ["cordon rock6", "evict web"]);
    });
  }
});
