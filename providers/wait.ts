// What the providers that only wait have in common.
import type { dynamic } from "@pulumi/pulumi";
import type { Stack } from "../core/config/stack";
import { connect, type KubernetesApi } from "../io/kubernetes";

export interface WaitInputs {
  readonly kubernetes: Stack["kubernetes"];
  readonly namespace: string;
  /** The wait runs again when this changes. */
  readonly revision: string;
}

export type Wait<Inputs> = (api: KubernetesApi, inputs: Inputs, before: Inputs | undefined) => Promise<object>;

export function waitProvider<Inputs extends WaitInputs>(wait: Wait<Inputs>): dynamic.ResourceProvider {
  const run = async (inputs: Inputs, before?: Inputs): Promise<object> => ({
    ...inputs,
    ...(await wait(await connect(inputs.kubernetes), inputs, before)),
  });
  return {
    create: async (inputs: Inputs) => ({ id: inputs.namespace, outs: await run(inputs) }),
    update: async (_id: string, before: Inputs, inputs: Inputs) => ({ outs: await run(inputs, before) }),
  };
}
