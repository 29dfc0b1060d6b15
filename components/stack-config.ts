import * as pulumi from "@pulumi/pulumi";
import { ConfigError } from "../core/config/mistakes";
import { boardwiseConfig, CONFIG_SCHEMAS, ENCRYPTED_SETTING } from "../core/config/stack";
import { asRunError } from "./approval";
import type { BoardwiseArgs } from "./boardwise";

/** The SDK has this, but leaves it out of its declarations. */
const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret(key: string): boolean };

/** The stack's `boardwise:` keys, for `Boardwise.create`, which parses them. */
export function stackConfig(): BoardwiseArgs {
  // Pulumi hands over a secret inside a setting as plain text, which would then reach the state and the reports.
  const encrypted = Object.keys(CONFIG_SCHEMAS).filter((key) => isConfigSecret(`boardwise:${key}`));
  if (encrypted.length > 0) {
    asRunError(new ConfigError(encrypted.map((key) => ({ path: [key], message: ENCRYPTED_SETTING }))));
  }
  return boardwiseConfig(pulumi.runtime.allConfig()) as unknown as BoardwiseArgs;
}
