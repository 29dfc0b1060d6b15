// Copy `boardwise:topology` and `boardwise:nodeGroups` from ../Pulumi.staging-production.yaml into this stack's config.
// The policy pack reads the same two keys, and then judges these Deployments too.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { type BoardwiseArgs, podPlacement } from "boardwise";

const config = new pulumi.Config("boardwise");
const nodes = {
  topology: config.requireObject<BoardwiseArgs["topology"]>("topology"),
  nodeGroups: config.requireObject<BoardwiseArgs["nodeGroups"]>("nodeGroups"),
};

for (const group of ["staging", "production"]) {
  const labels = { app: "shop", environment: group };
  new k8s.apps.v1.Deployment(`shop-${group}`, {
    spec: {
      replicas: 3,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: "shop", image: "nginx:1.29" }], ...podPlacement(group, nodes) },
      },
    },
  });
}
