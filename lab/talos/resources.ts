// What `talosctl get` can read.
import { isControlPlaneConfig, readSection } from "../../core/talos/documents";
import type { Machine } from "./machine";

interface ResourceType {
  readonly type: string;
  readonly namespace: string;
  readonly aliases: readonly string[];
  /** Each resource's id and spec. */
  readonly read: (machine: Machine) => (readonly [string, unknown])[];
}

const DEFINITIONS = "ResourceDefinitions.meta.cosi.dev";

const TYPES: readonly ResourceType[] = [
  {
    type: "MachineConfigs.config.talos.dev",
    namespace: "config",
    aliases: ["mc", "machineconfig", "machineconfigs"],
    read: ({ active, persistent }) => [
      ...(persistent ? [["persistent", persistent] as const] : []),
      ["v1alpha1", active],
    ],
  },
  {
    type: "NodeLabelSpecs.k8s.talos.dev",
    namespace: "k8s",
    aliases: ["nodelabelspec", "nodelabelspecs"],
    read: ({ documents }) =>
      Object.entries(readSection(documents, "labels")).map(([key, value]) => [key, { key, value }]),
  },
  {
    type: "NodeStatuses.kubernetes.talos.dev",
    namespace: "k8s",
    aliases: ["nodestatus", "nodestatuses"],
    read: ({ name, node }) => {
      if (!node) return [];
      const nodeReady = node.status?.conditions?.find(({ type }) => type === "Ready")?.status === "True";
      const { labels = {}, annotations = {} } = node.metadata ?? {};
      return [
        [name, { nodename: name, nodeReady, unschedulable: node.spec?.unschedulable ?? false, labels, annotations }],
      ];
    },
  },
  {
    type: "StaticPodStatuses.kubernetes.talos.dev",
    namespace: "k8s",
    aliases: ["podstatus", "staticpodstatus", "staticpodstatuses"],
    read: ({ name, documents, controllerManagerStartedAt: startedAt }) => {
      if (!isControlPlaneConfig(documents)) return [];
      const containerStatuses = [{ name: "kube-controller-manager", ready: true, state: { running: { startedAt } } }];
      return [[`kube-system/kube-controller-manager-${name}`, { phase: "Running", containerStatuses }]];
    },
  },
];

export interface Resource {
  readonly metadata: { readonly id: string };
  readonly spec: object;
}

function resource(namespace: string, type: string, id: string, spec: object): Resource {
  // Without the annotation, talosctl takes a machine config for an older server's raw YAML.
  const annotations = namespace === "config" ? { "talos.dev/yaml-spec": "1" } : {};
  const metadata = { namespace, type, id, version: "1", phase: "running", annotations };
  return { metadata, spec };
}

export function resourcesOf(machine: Machine, wanted: string): Resource[] {
  if (wanted === DEFINITIONS) {
    return TYPES.map(({ type, namespace, aliases }) => {
      const displayType = type.replace(/((?<=us)es|s)\..*/, "");
      const definition = { type, displayType, defaultNamespace: namespace, allAliases: aliases };
      return resource("meta", DEFINITIONS, type.toLowerCase(), { definition });
    });
  }
  return TYPES.filter(({ type }) => type === wanted).flatMap(({ type, namespace, read }) =>
    read(machine).map(([id, spec]) => resource(namespace, type, id, { yamlSpec: JSON.stringify(spec) })),
  );
}
