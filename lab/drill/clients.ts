// The drill's three writers, each in its own place on the lab's network.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Service } from "kubernetes-types/core/v1";
import { nameOf } from "../../core/kubernetes/objects";
import { corePath } from "../api";
import { psqlArguments } from "../databases";
import { inNetwork } from "../namespaces";
import { run } from "../processes";
import type { Writes } from "./measure";
import type { Stage } from "./stage";
import { TABLE, Writer } from "./writer";

/** As an app with a timeout would, a client drops a connection that has gone silent. */
const PATIENCE_MS = 3000;

export class Clients {
  private readonly writers: { readonly address?: Writer; readonly service: Writer; readonly beside: Writer };

  /** `witness` is the node from which the in-cluster client writes. */
  static async start(stage: Stage, uri: string, witness: string): Promise<Clients> {
    const { namespace, name } = stage.config;
    const service = await stage.lab.api.get<Service>(corePath("services", { namespace, name: `${name}-rw` }));
    await query(stage, uri, `create table if not exists ${TABLE} (id uuid primary key); truncate ${TABLE};`);
    return new Clients(stage, uri, witness, service.spec?.clusterIP);
  }

  private constructor(
    private readonly stage: Stage,
    private readonly uri: string,
    witness: string,
    serviceAddress: string | undefined,
  ) {
    const { lookout, config } = stage;
    const first = nameOf(lookout.primary ?? {});
    const besideFirst = (): ChildProcessWithoutNullStreams | undefined => {
      const pod = lookout.instances.find((instance) => nameOf(instance) === first);
      return this.psqlOn(pod?.spec?.nodeName, pod?.status?.podIP);
    };
    this.writers = {
      address:
        config.service && new Writer({ connect: () => spawn("psql", psqlArguments(uri)), patienceMs: PATIENCE_MS }),
      service: new Writer({ connect: () => this.psqlOn(witness, serviceAddress), patienceMs: PATIENCE_MS }),
      beside: new Writer({ connect: besideFirst }),
    };
  }

  /** These lists grow as the writers go on. */
  get writes(): Writes {
    const { address, service, beside } = this.writers;
    return { address: address?.writes, service: service.writes, beside: beside.writes };
  }

  async stop(): Promise<void> {
    await Promise.all(Object.values(this.writers).map((writer) => writer?.stop()));
  }

  async keptIds(): Promise<Set<string>> {
    return new Set((await query(this.stage, this.uri, `select id from ${TABLE};`)).split("\n"));
  }

  private psqlOn(node: string | undefined, host: string | undefined): ChildProcessWithoutNullStreams | undefined {
    const { boards } = this.stage.lab;
    if (!node || !host || !boards.isOn(node)) return undefined;
    const command = inNetwork(boards.nodeNetwork(node), ["psql", ...psqlArguments(this.uri)]);
    return spawn(...command, { env: { ...process.env, PGHOSTADDR: host, PGCONNECT_TIMEOUT: "5" } });
  }
}

/** Goes straight to the primary's pod, since a Cluster need not have an address. */
function query({ lookout }: Stage, uri: string, sql: string): Promise<string> {
  const env = { PGHOSTADDR: lookout.primary?.status?.podIP, PGCONNECT_TIMEOUT: "10" };
  return run("psql", psqlArguments(uri), { input: sql, env });
}
