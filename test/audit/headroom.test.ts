import assert from "node:assert/strict";
import {
  assertLines,
  audited,
  DOWN,
  edit,
  installed,
  linesOf,
  liveNodes,
  metrics,
  reading,
  requesting,
} from "../support/live";
import { homelab } from "../support/stacks";

const GI = 2 ** 30;
const warnings = (objects, stack?) => linesOf(audited([reading(), ...objects], stack).findings, "headroom");

describe("headroom", () => {
  it("gives what is free by requests and by use, for nodes and boards, and never takes missing metrics for zero", () => {
    const finished = edit(requesting("rock5", { cpu: "4" }), {
      metadata: { name: "done" },
      status: { phase: "Succeeded" },
    });
    const used = ["rock5", "rock6", "rock7"].map((node) => metrics(node, "500000000n", "2097152Ki"));
    const { nodes, boards, notChecked } = audited([
      ...liveNodes(),
      requesting("rock5", { cpu: "1500m", memory: "1Gi" }),
      finished,
      ...used,
    ]);
    assert.deepEqual(
      [nodes[4].cpuFree, nodes[4].memoryFree],
      [
        { requests: 6.5, live: 7.5 },
        { requests: 7 * GI, live: 6 * GI },
      ],
    );
    assert.deepEqual(nodes[0].memoryFree, { requests: 8 * GI, live: null });
    assert.deepEqual(
      boards.map(({ memoryFree }) => memoryFree),
      [
        { requests: 32 * GI, live: null },
        { requests: 23 * GI, live: 18 * GI },
      ],
    );
    assert.ok(notChecked.includes("Live use on rock1, rock2, rock3 and rock4 (no metrics)."));
  });

  it("knows no requests, and claims no room, without pods or metrics", () => {
    const { nodes, room } = audited(liveNodes());
    assert.deepEqual([nodes[0].cpuFree, room], [{ requests: null, live: null }, []]);
  });

  it("counts further instances once the declared ones are placed, and running ones only once", () => {
    const [before, after] = [[], installed()].map(
      (objects) => audited([reading(), ...liveNodes(), ...objects]).room[0],
    );
    assert.deepEqual(
      [before.toPlace, before.more, before.moreWithNodeGone],
      [3, { bletchley1: 14, bletchley2: 11 }, 21],
    );
    assert.deepEqual([after.toPlace, after.more, after.shortages], [0, { bletchley1: 14, bletchley2: 11 }, []]);
  });

  it("measures a default instance where the stack has no Cluster", () => {
    const [{ size, more }] = audited([reading(), ...liveNodes()], homelab({ clusters: null })).room;
    assert.deepEqual(
      [size, more],
      [
        { cpu: 1900, memory: GI + 350 * 2 ** 20 },
        { bletchley1: 16, bletchley2: 12 },
      ],
    );
  });

  it("counts the backup sidecar at its peak", () => {
    const tight = [...liveNodes(), ...["rock5", "rock6", "rock7"].map((node) => requesting(node, { cpu: "6500m" }))];
    assertLines(warnings(tight, homelab({ clusters: { pg: { backup: null } } })));
    assertLines(
      warnings(tight),
      /needs 1900m CPU and 1.3Gi with its backup sidecar.*on bletchley2, 0 further nodes have room \(too full: rock5, rock6 and rock7\)/,
    );
  });

  it("judges by use where that is worse, and warns when an instance fits only while no node is gone", () => {
    const busy = ["rock6", "rock7"].flatMap((node) => [
      metrics(node, "7500m", "1Gi"),
      requesting(node, { cpu: "4", memory: "1Gi" }),
    ]);
    assertLines(
      warnings([...liveNodes(), ...installed(), ...busy]),
      /With one node gone an instance would not fit.*too full: rock6 and rock7/,
    );
  });

  it("asks a running instance's node only for what the instance is to gain", () => {
    const sized = (memory) => homelab({ clusters: { pg: { resources: { memory } } } });
    const objects = [...liveNodes(), ...installed(), requesting("rock5", { memory: "3Gi" })];
    assertLines(warnings(objects, sized("4Gi")));
    assertLines(warnings(objects, sized("6Gi")), /more than rock5 can give the one that runs there/);
  });

  it("lets Clusters compete for the same room", () => {
    const big = { instances: 1, resources: { memory: "5Gi" }, home: "bletchley2" };
    const stack = homelab({ clusters: { pg: null, a: big, b: big, c: big, d: big } });
    assert.equal(
      audited([reading(), ...liveNodes()], stack).room.filter(({ shortages }) => shortages.length > 0).length,
      1,
    );
  });

  it("finds room on an autoscaled board, and in a group whose labels are not set yet", () => {
    const scaled = homelab({ topology: { boards: { bletchley2: { nodes: null } } } });
    assertLines(warnings(liveNodes({ rock5: null, rock6: null, rock7: null }), scaled));
    const db = { nodes: ["rock1", "rock2", "rock5"], labels: { pool: "db" } };
    assertLines(
      warnings(liveNodes(), homelab({ nodeGroups: { db }, clusters: { pg: { placement: { group: "db" } } } })),
    );
  });

  it("does not place running instances again where only their Cluster was read", () => {
    const cluster = installed().filter(({ kind }) => kind === "Cluster");
    const used = liveNodes().map(({ metadata }) => metrics(metadata.name, "1", "1Gi"));
    assert.equal(audited([...liveNodes(), ...cluster, ...used]).room[0].toPlace, 0);
  });

  it("does not blame a board for having no node to spare", () => {
    const stack = homelab({ topology: { boards: { bletchley2: { nodes: ["rock5"] } } } });
    assertLines(warnings([...liveNodes({}, stack), ...installed(undefined, stack)], stack));
  });

  it("flags use far above requests, nodes near eviction, and nodes that take nothing", () => {
    const nodes = liveNodes({
      rock1: { status: { conditions: [{ type: "MemoryPressure", status: "True" }] } },
      rock6: { spec: { unschedulable: true } },
      rock7: DOWN,
    });
    const uses = { rock2: ["1475Mi", "3605Mi"], rock3: ["7Gi", "7600Mi"], rock4: ["100Mi", "900Mi"] };
    const load = Object.entries(uses).flatMap(([node, [memory, used]]) => [
      requesting(node, { memory }),
      metrics(node, "0", used),
    ]);
    assertLines(
      warnings([...nodes, ...load]),
      /rock1 reports MemoryPressure/,
      /rock2 requests 18% of its memory and uses 44%/,
      /rock3 uses 93% of its memory, 592Mi short of the kubelet's eviction threshold/,
      /rock6 is cordoned/,
      /rock7 is not ready/,
    );
  });
});
