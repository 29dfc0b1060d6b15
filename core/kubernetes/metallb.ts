import type { LabelSelector } from "kubernetes-types/meta/v1";
import type { KubeObject } from "./objects";

export const METALLB_API = "metallb.io/v1beta1";
export const ADDRESS_ANNOTATION = "metallb.io/loadBalancerIPs";
export const POOL_ANNOTATION = "metallb.io/address-pool";

export interface IPAddressPool extends KubeObject {
  readonly spec?: {
    readonly addresses?: readonly string[];
    readonly autoAssign?: boolean;
    readonly avoidBuggyIPs?: boolean;
    readonly serviceAllocation?: {
      readonly namespaces?: readonly string[];
      readonly namespaceSelectors?: readonly LabelSelector[];
      readonly serviceSelectors?: readonly LabelSelector[];
    };
  };
}

export interface L2Advertisement extends KubeObject {
  readonly spec?: {
    readonly ipAddressPools?: readonly string[];
    readonly ipAddressPoolSelectors?: readonly LabelSelector[];
    readonly nodeSelectors?: readonly LabelSelector[];
    readonly serviceSelectors?: readonly LabelSelector[];
  };
}

export interface ServiceL2Status extends KubeObject {
  readonly status?: { readonly node?: string; readonly serviceName?: string; readonly serviceNamespace?: string };
}
