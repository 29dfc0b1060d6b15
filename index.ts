import { Boardwise, type ClusterOutputs, stackConfig } from "./components";

async function program(): Promise<{ clusters: Readonly<Record<string, ClusterOutputs>> }> {
  const { clusters } = await Boardwise.create("boardwise", stackConfig());
  return { clusters };
}

export = program;
