import type { SecretKeyName } from "../config/stack";
import type { KubeObject } from "../kubernetes/objects";

/** Where a value comes from. Secret values themselves never enter a blueprint. */
export type SecretValue =
  | { readonly text: string }
  | { readonly stackKey: SecretKeyName }
  | { readonly passwordOf: string; readonly rotation: number };

/** A Secret that `up` creates. */
export interface SecretPlan {
  readonly manifest: KubeObject & { readonly type: string };
  readonly values: Readonly<Record<string, SecretValue>>;
}
