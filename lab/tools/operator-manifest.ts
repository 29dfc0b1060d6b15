import { loadAll } from "js-yaml";
import type { ObjectMeta } from "kubernetes-types/meta/v1";

interface Manifest {
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

/** A schema's field may itself be called `description`; its value is then a schema, not text. */
function withoutProse(key: string, value: unknown): unknown {
  return key === "description" && typeof value === "string" ? undefined : value;
}

function serialize(object: Manifest): string {
  if (object.kind !== "CustomResourceDefinition") return JSON.stringify(object);
  const annotations = { ...object.metadata.annotations, "helm.sh/resource-policy": "keep" };
  return JSON.stringify({ ...object, metadata: { ...object.metadata, annotations } }, withoutProse);
}

/**
 * The operator's install manifest as the fixed part of its stand-in chart: everything but the namespace and the
 * Deployment. Descriptions are most of the CRDs' size, and only slow Helm and the API server down.
 */
export function manifestForChart(manifest: string): string {
  return (loadAll(manifest) as Manifest[])
    .filter(({ kind }) => kind !== "Namespace" && kind !== "Deployment")
    .map((object) => `---\n# ${object.metadata.name}\n${serialize(object)}\n`)
    .join("");
}
