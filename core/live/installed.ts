// The parts of the platform that already run in a cluster.
import type { Deployment } from "kubernetes-types/apps/v1";

export type Product = "cloudnative-pg" | "plugin-barman-cloud" | "cert-manager" | "metallb";

const IMAGES: Readonly<Record<Product, RegExp>> = {
  "cloudnative-pg": /(^|\/)cloudnative-pg([:@][^/]*)?$/,
  "plugin-barman-cloud": /(^|\/)plugin-barman-cloud([:@][^/]*)?$/,
  "cert-manager": /(^|\/)cert-manager-controller([:@][^/]*)?$/,
  metallb: /(^|\/)metallb[/-]controller([:@][^/]*)?$/,
};

/** The image by which a Deployment runs the product. A mirror may rename images, so the chart's label counts too. */
function imageOf(deployment: Deployment, product: Product): string | undefined {
  const template = deployment.spec?.template;
  const images = (template?.spec?.containers ?? []).map(({ image = "" }) => image);
  const isNamed = template?.metadata?.labels?.["app.kubernetes.io/name"] === product;
  return images.find((image) => IMAGES[product].test(image)) ?? (isNamed ? (images[0] ?? "") : undefined);
}

export function deploymentsOf(deployments: readonly Deployment[], product: Product): Deployment[] {
  return deployments.filter((deployment) => imageOf(deployment, product) !== undefined);
}

/** The version of CloudNativePG that a Deployment runs, if it runs the operator and its image's tag says which. */
export function operatorVersionOf(deployment: Deployment): string | undefined {
  return /:v?(\d+\.\d+\.\d+)[^/]*$/.exec(imageOf(deployment, "cloudnative-pg") ?? "")?.[1];
}
