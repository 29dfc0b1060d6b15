import assert from "node:assert/strict";
import { HEALTHY_PHASE } from "../../core/postgres/api";
import { firstBackup } from "../../providers/first-backup";
import { ready } from "../../providers/ready";
import { serving } from "../../providers/serving";
import { fakeApi } from "../support/api-server";

const cluster = {
  spec: { instances: 1 },
  status: { phase: HEALTHY_PHASE, readyInstances: 1, currentPrimary: "pg-1" },
};
const primary = {
  metadata: { name: "pg-1" },
  spec: { initContainers: [{ name: "plugin-barman-cloud", restartPolicy: "Always" }] },
  status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
};
const backup = { metadata: { name: "first" }, spec: { cluster: { name: "pg" } }, status: { phase: "completed" } };
const objects = {
  pods: { items: [primary] },
  "clusters/pg": cluster,
  "scheduledbackups/pg": {},
  backups: { items: [backup] },
  "backups/first": backup,
  "secrets/pg-ca": { data: { "ca.crt": btoa("the authority") } },
};

/** Runs a wait against an API that drops the first request for each path. */
async function throughBlips(provider, more = {}) {
  const seen = new Set<string>();
  const api = await fakeApi(({ pathname }) => {
    if (seen.has(pathname)) return [200, objects[pathname.split("/db/")[1]]];
    seen.add(pathname);
    api.server.closeAllConnections();
    return undefined;
  });
  const inputs = { kubernetes: { kubeconfig: api.kubeconfig }, namespace: "db", name: "pg", revision: "1", ...more };
  return (await provider.create(inputs)).outs;
}

describe("an API that is briefly away", () => {
  it("does not fail the wait for a new Cluster", async () => {
    assert.equal((await throughBlips(ready)).name, "pg");
  });

  it("does not fail the wait for its first backup", async () => {
    assert.equal((await throughBlips(firstBackup)).name, "pg");
  });

  it("does not fail the reading of its credentials", async () => {
    assert.equal((await throughBlips(serving, { roles: [], databases: [], services: [] })).ca, "the authority");
  });
});
