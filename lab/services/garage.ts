import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { garageAddress } from "../addresses";
import { type LabFolders, makeFolder } from "../folders";
import { ip } from "../namespaces";
import { run, spawnLogged } from "../processes";
import { waitFor } from "../waiting";

const s3Port = 3900;

/** Where Garage answers for a stack's endpoint: under the same host name, if it has one, but always in plain HTTP. */
export function garageEndpoint(endpoint: string | undefined): URL {
  const host = endpoint && new URL(endpoint).hostname;
  return new URL(`http://${host && !isIP(host.replace(/^\[|\]$/g, "")) ? host : garageAddress}:${s3Port}`);
}

/** The real Garage, on a machine of its own beside the boards. It has one region. */
export class Garage {
  readonly accessKeyId = `GK${randomBytes(12).toString("hex")}`;
  readonly secretAccessKey = randomBytes(32).toString("hex");
  private readonly buckets = new Set<string>();

  private constructor(private readonly configFile: string) {}

  static async start(folders: LabFolders, region: string): Promise<Garage> {
    const folder = makeFolder(folders.state, "garage");
    const garage = new Garage(join(folder, "garage.toml"));
    const config = [
      `metadata_dir = ${JSON.stringify(join(folder, "metadata"))}`,
      `data_dir = ${JSON.stringify(join(folder, "data"))}`,
      'db_engine = "sqlite"',
      "replication_factor = 1",
      'rpc_bind_addr = "127.0.0.1:3901"',
      'rpc_public_addr = "127.0.0.1:3901"',
      `rpc_secret = "${randomBytes(32).toString("hex")}"`,
      "[s3_api]",
      `s3_region = ${JSON.stringify(region)}`,
      `api_bind_addr = "${garageAddress}:${s3Port}"`,
    ];
    writeFileSync(garage.configFile, config.join("\n"), { mode: 0o600 });
    spawnLogged("garage", ["--config", garage.configFile, "server"], join(folders.logs, "garage.log"));
    await waitFor("Garage", () => garage.command("status"), { everyMs: 200 });
    const [node = ""] = (await garage.command("node", "id", "--quiet")).split("@");
    await garage.command("layout", "assign", "--zone", "lab", "--capacity", "10G", node);
    await garage.command("layout", "apply", "--version", "1");
    await garage.command("key", "import", "--yes", garage.accessKeyId, garage.secretAccessKey);
    return garage;
  }

  async addBucket(bucket: string): Promise<void> {
    if (this.buckets.has(bucket)) return;
    await this.command("bucket", "create", bucket);
    await this.command("bucket", "allow", "--read", "--write", "--owner", "--key", this.accessKeyId, bucket);
    this.buckets.add(bucket);
  }

  /** Off, its machine answers nothing, not even to refuse a connection. */
  setPower(isOn: boolean): Promise<void> {
    return ip([`address ${isOn ? "add" : "delete"} ${garageAddress}/24 dev main`]);
  }

  /** Runs the `garage` command against this server. */
  command(...args: string[]): Promise<string> {
    return run("garage", ["--config", this.configFile, ...args]);
  }
}
