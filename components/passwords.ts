import { createHmac, randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";

/**
 * A Cluster's passwords all derive from one seed that is drawn once and kept in the state. So protecting the seed
 * protects them all, while an app can still be removed, and gets its password again if it comes back.
 */
export class Passwords {
  readonly seed: pulumi.Stash;

  constructor(name: string, opts: pulumi.CustomResourceOptions) {
    const input = pulumi.secret(randomBytes(32).toString("hex"));
    const keepFirst = { ignoreChanges: ["input"], additionalSecretOutputs: ["output"] };
    this.seed = new pulumi.Stash(name, { input }, { ...opts, ...keepFirst });
  }

  /** Hexadecimal, so that it needs no quoting in any app's config. */
  of(role: string, rotation: number): pulumi.Output<string> {
    const derive = (seed: string): string =>
      createHmac("sha256", seed).update(`${rotation} ${role}`).digest("hex").slice(0, 48);
    return pulumi.secret(this.seed.output.apply(derive));
  }
}
