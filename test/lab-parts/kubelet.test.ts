import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { pretend } from "../../lab/node/container-process";
import { expand, fieldOf } from "../../lab/node/environment";
import { imageFor } from "../../lab/node/images";
import { runProbes } from "../../lab/node/probes";

describe("the lab's kubelet", () => {
  it("reads downward API fields, with dots in a key", () => {
    const pod = { metadata: { name: "pg-1", annotations: { "cnpg.io/x.y": "z" } } };
    assert.equal(fieldOf(pod, "metadata.name"), "pg-1");
    assert.equal(fieldOf(pod, "metadata.annotations['cnpg.io/x.y']"), "z");
    assert.equal(fieldOf(pod, "metadata.labels['absent']"), "");
  });

  it("expands variables as Kubernetes does", () => {
    assert.equal(expand("$(A) $(B) $$(A) $A", { A: "a" }), "a $(B) $(A) $A");
  });

  it("picks programs by the image's name, whatever its registry or digest", () => {
    const manager = (image: string) => imageFor(image)?.files["/manager"] ?? "";
    assert.match(manager("ghcr.io/cloudnative-pg/cloudnative-pg:1.30.0"), /cloudnative-pg-1\.30\.2$/);
    assert.match(manager("mirror.test:5000/cloudnative-pg:1.31.4@sha256:00"), /cloudnative-pg-1\.31\.0$/);
    assert.deepEqual(imageFor("ghcr.io/cloudnative-pg/postgresql:18.7")?.entrypoint, ["postgres"]);
    assert.equal(imageFor("example.test/not-postgresql:1"), undefined);
    assert.equal(imageFor("registry.k8s.io/ingress-nginx/controller:1"), undefined);
  });

  describe("probes", () => {
    /** Answers with the given statuses in turn, and returns what the probes said by the last of them. */
    async function eventsOf(kind: string, statuses: number[], settings = {}) {
      const events: string[] = [];
      const ended = new AbortController();
      const server = createServer((_, response) => {
        if (statuses.length === 0) ended.abort();
        response.writeHead(statuses.shift() ?? 200).end();
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      const ports = [{ name: "web", containerPort: (server.address() as AddressInfo).port }];
      const probe = { httpGet: { port: "web" }, periodSeconds: 0.01, timeoutSeconds: 60, ...settings };
      const container = { name: "app", ports, [kind]: probe };
      void runProbes(
        { container, address: "127.0.0.1", process: pretend(false), signal: ended.signal },
        {
          started: () => events.push("started"),
          ready: (isReady) => events.push(isReady ? "ready" : "unready"),
          failed: () => {
            events.push(`failed with ${statuses.length} left`);
            ended.abort();
          },
        },
      );
      await once(ended.signal, "abort");
      server.close();
      return events;
    }

    it("fail a container only after three misses in a row", async () => {
      const events = await eventsOf("livenessProbe", [500, 500, 200, 500, 500, 500, 200]);
      assert.deepEqual(events, ["started", "ready", "failed with 1 left"]);
    });

    it("take readiness away at the threshold, and give it back", async () => {
      const events = await eventsOf("readinessProbe", [200, 500, 500, 200], { failureThreshold: 2 });
      assert.deepEqual(events, ["started", "ready", "ready", "unready", "ready"]);
    });

    it("fail a container that never starts", async () => {
      assert.deepEqual(await eventsOf("startupProbe", [500], { periodSeconds: 0.1 }), ["failed with 0 left"]);
    });
  });
});
