// Someone else's Pulumi program. It makes the objects in objects.json, and writes them to a folder in place of a cluster.
const pulumi = require("@pulumi/pulumi");
const k8s = require("@pulumi/kubernetes");

const provider = new k8s.Provider("files", { renderYamlToDirectory: "rendered" });
// Its output is unknown until it is created, so "later:1" stands for a 1 that no preview knows.
const first = new k8s.core.v1.ConfigMap("first", {}, { provider });

function revive(_key, value) {
  if (typeof value !== "string") return value;
  if (value.startsWith("secret:")) return pulumi.secret(value.slice(7));
  return value.startsWith("later:") ? first.id.apply(() => JSON.parse(value.slice(6))) : value;
}

for (const object of JSON.parse(require("node:fs").readFileSync("objects.json", "utf8"), revive)) {
  new k8s.apiextensions.CustomResource(object.metadata.name, object, { provider, protect: true });
}
