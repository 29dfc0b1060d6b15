import type { Service } from "kubernetes-types/core/v1";
import { nodesByName } from "../analysis/live-nodes";
import { observedOf, runningClusters } from "../analysis/observed";
import { groupBy } from "../collections";
import type { Problem, Rule } from "../findings";
import { nameOf, namespaceOf, subjectOf } from "../kubernetes/objects";
import { kindsNotServed } from "../live/reading";
import { isNodeDown } from "../live/status";
import { CLUSTER_LABEL } from "../postgres/api";
import { findObject, objectsOf, perWorld, type World } from "../world";

type Fault = Omit<Problem, "subject">;

const namedAnnouncers = perWorld((live) =>
  groupBy(objectsOf(live, "ServiceL2Status"), ({ status }) => `${status?.serviceNamespace}/${status?.serviceName}`),
);

/** MetalLB's status goes on naming a node that has died. */
function announcementFault(live: World, service: Service, address: string, isLayer2: boolean): Fault | undefined {
  const statuses = namedAnnouncers(live).get(`${namespaceOf(service)}/${nameOf(service)}`) ?? [];
  const named = statuses.map(({ status }) => status?.node ?? "");
  const isAlive = (name: string): boolean => {
    const node = nodesByName(live).get(name);
    return node ? !isNodeDown(node) : live.nodesFrom !== "cluster";
  };
  if (named.some(isAlive)) return undefined;
  if (named.length > 0) {
    return {
      problem: `Nobody announces ${address}: its last announcer, ${named.join(", ")}, is down.`,
      fix: "Bring that node back, or let the L2Advertisement select more nodes.",
    };
  }
  if (!isLayer2 || live.unread.ServiceL2Status || kindsNotServed(live).has("ServiceL2Status")) return undefined;
  return {
    problem: `Nobody announces ${address}: no MetalLB speaker has taken it.`,
    fix: "Check that the Service has a ready endpoint, and that an L2Advertisement selects a node whose speaker runs.",
  };
}

function faultOf(world: World, live: World, service: Service): Fault | undefined {
  const [ingress] = service.status?.loadBalancer?.ingress ?? [];
  if (!ingress) {
    const fix = `See \`kubectl describe service -n ${namespaceOf(service)} ${nameOf(service)}\`.`;
    return service.status && { problem: "It has been given no address, so nobody announces one.", fix };
  }
  // Under BGP or another load balancer, no status names an announcer.
  const isLayer2 =
    !service.spec?.loadBalancerClass && [world, live].some((one) => objectsOf(one, "L2Advertisement").length > 0);
  return ingress.ip ? announcementFault(live, service, ingress.ip, isLayer2) : undefined;
}

function check(world: World): Problem[] {
  const live = observedOf(world);
  const running = new Set(runningClusters(world).map(({ cluster }) => `${namespaceOf(cluster)}/${nameOf(cluster)}`));
  const leadsToCluster = (service: Service): boolean =>
    service.spec?.type === "LoadBalancer" &&
    running.has(`${namespaceOf(service)}/${service.spec.selector?.[CLUSTER_LABEL]}`);
  const isMissing = (service: Service): boolean =>
    !live.unread.Service && !findObject(live, "Service", nameOf(service), namespaceOf(service));
  const missing = {
    problem: "It is declared but missing, so nobody announces its address.",
    fix: "Run `pulumi up --refresh`.",
  };
  return [
    ...objectsOf(world, "Service")
      .filter((service) => leadsToCluster(service) && isMissing(service))
      .map((service) => ({ subject: subjectOf(service), ...missing })),
    ...objectsOf(live, "Service")
      .filter(leadsToCluster)
      .flatMap((service) => {
        const fault = faultOf(world, live, service);
        return fault ? [{ subject: subjectOf(service), ...fault }] : [];
      }),
  ];
}

export const addressAnnounced: Rule = {
  name: "address-announced",
  description: "Each Cluster's address is assigned, and a living node announces it.",
  scope: "live",
  severity: "error",
  check,
};
