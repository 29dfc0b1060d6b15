import * as pulumi from "@pulumi/pulumi";
import { Boardwise, type BoardwiseArgs, type ClusterOutputs } from "./components";
import { boardwiseConfig } from "./core/config/stack";

async function program(): Promise<{ clusters: Readonly<Record<string, ClusterOutputs>> }> {
  // `create` parses this, and marks the values under the secret keys as secrets.
  const config = boardwiseConfig(pulumi.runtime.allConfig()) as unknown as BoardwiseArgs;
  const { clusters } = await Boardwise.create("boardwise", config);
  return { clusters };
}

export = program;
