import assert from "node:assert/strict";
import { inspect } from "node:util";
import { PLANTED_SECRET } from "../../lab/talos/config";
import { findProgram } from "../../lab/tools/machine";
import { node } from "../../providers/nodes";
import { startCluster } from "./cluster";

/** The provider on a fresh cluster for each test. All that it prints, returns or throws is searched for the secret. */
export function useProvider(programs: string[]) {
  const { error } = console;
  const seen: unknown[] = [];
  async function watched(work): Promise<any> {
    console.error = (line) => rig.printed.push(line);
    const outcome = await work().then(
      (value) => ({ value }),
      (failure) => ({ failure }),
    );
    console.error = error;
    seen.push(outcome);
    if (outcome.failure) throw outcome.failure;
    return outcome.value;
  }
  const rig = {
    cluster: undefined as unknown as Awaited<ReturnType<typeof startCluster>>,
    printed: [] as string[],
    create: async (inputs) => (await watched(() => node.create(inputs))).outs,
    update: async (state, inputs) => (await watched(() => node.update!(state.node, state, inputs))).outs,
    refresh: async (state) => (await watched(() => node.read!(state.node, state))).props,
    remove: (state) => watched(() => node.delete!(state.node, state)),
    differs: async (state, inputs) => (await node.diff!(state.node, state, inputs)).changes,
    labelsOf: (name) => rig.cluster.nodes.get(name).metadata.labels,
  };
  before(function () {
    if (!programs.every(findProgram)) this.skip();
  });
  beforeEach(async () => {
    rig.cluster = await startCluster();
    rig.printed = [];
  });
  afterEach(() => {
    rig.cluster.stop();
    assert.ok(!inspect([seen.splice(0), rig.printed], { depth: null }).includes(PLANTED_SECRET), "the secret leaked");
  });
  return rig;
}
