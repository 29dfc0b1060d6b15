// Whether the stack's addresses clash with the pools and Services that a cluster already has.
import type { Service } from "kubernetes-types/core/v1";
import type { Problem } from "../findings";
import { rangesOverlap } from "../kubernetes/address-ranges";
import type { Kind, Kinds } from "../kubernetes/kinds";
import { ADDRESS_ANNOTATION, type IPAddressPool, type L2Advertisement, POOL_ANNOTATION } from "../kubernetes/metallb";
import { type KubeObject, nameOf, namespaceOf, subjectOf } from "../kubernetes/objects";
import { labelsOf, matchesSelector } from "../kubernetes/selectors";
import { findObject, objectsOf, type World } from "../world";

/** The live objects of a kind that the stack does not declare. */
export function foreignObjects<K extends Kind>(desired: World, live: World, kind: K): Kinds[K][] {
  return objectsOf(live, kind).filter((object) => !findObject(desired, kind, nameOf(object), namespaceOf(object)));
}

function rangeHolding(pool: IPAddressPool, address: string): string | undefined {
  return pool.spec?.addresses?.find((range) => rangesOverlap(range, address));
}

function overlaps(pool: IPAddressPool, others: readonly IPAddressPool[]): Problem[] {
  return others.flatMap((other) => {
    const address = pool.spec?.addresses?.find((own) => rangeHolding(other, own));
    if (!address) return [];
    return {
      subject: subjectOf(pool),
      problem: `${address} lies in ${rangeHolding(other, address)} of the pool ${nameOf(other)}, and MetalLB refuses pools that overlap.`,
      fix: `Set \`service.pool: ${nameOf(other)}\`, or choose an address outside it.`,
    };
  });
}

function advertises({ spec }: L2Advertisement, pool: IPAddressPool): boolean {
  const { ipAddressPools: names = [], ipAddressPoolSelectors: selectors = [] } = spec ?? {};
  if (names.length === 0 && selectors.length === 0) return true;
  return names.includes(nameOf(pool)) || selectors.some((selector) => matchesSelector(selector, labelsOf(pool)));
}

/** Advertisements add up, so a wider one undoes the limit of ours. */
function catchAlls(desired: World, pool: IPAddressPool, others: readonly L2Advertisement[]): Problem[] {
  const own = objectsOf(desired, "L2Advertisement").find((advertisement) => advertises(advertisement, pool));
  const limit = own?.spec?.nodeSelectors;
  if (!limit?.length) return [];
  const isWider = ({ spec }: L2Advertisement): boolean =>
    desired.nodes.some((node) => {
      const selects = (selector: (typeof limit)[number]): boolean => matchesSelector(selector, labelsOf(node));
      return !limit.some(selects) && (!spec?.nodeSelectors?.length || spec.nodeSelectors.some(selects));
    });
  return others
    .filter((other) => advertises(other, pool) && isWider(other))
    .map((other) => ({
      subject: subjectOf(other),
      problem: `It also covers the pool ${nameOf(pool)}, from boards without the control plane. A board that is cut off would then answer for the address too.`,
      fix: "List its own pools under `ipAddressPools`.",
      atMost: "warning",
    }));
}

function serviceProblems(desired: World, live: World, service: Service, others: readonly Service[]): Problem[] {
  const subject = subjectOf(service);
  const { [ADDRESS_ANNOTATION]: address, [POOL_ANNOTATION]: poolName } = service.metadata?.annotations ?? {};
  if (!address) return [];
  const holder = others.find(({ status }) =>
    status?.loadBalancer?.ingress?.some(({ ip = "" }) => rangesOverlap(ip, address)),
  );
  if (holder)
    return [
      { subject, problem: `${address} is already the address of ${subjectOf(holder)}.`, fix: "Choose a free address." },
    ];

  const isNamed = (pool: KubeObject): boolean => nameOf(pool) === poolName;
  if (!poolName || live.unread.IPAddressPool || objectsOf(desired, "IPAddressPool").some(isNamed)) return [];
  const pool = objectsOf(live, "IPAddressPool").find(isNamed);
  if (pool && rangeHolding(pool, address)) return [];
  const right = objectsOf(live, "IPAddressPool").find((candidate) => rangeHolding(candidate, address));
  return [
    {
      subject,
      problem: pool
        ? `The pool ${poolName} (${pool.spec?.addresses?.join(", ")}) does not hold ${address}.`
        : `The cluster has no pool ${poolName}.`,
      fix: right
        ? `Set \`service.pool: ${nameOf(right)}\`.`
        : "Leave out `service.pool`, so that the address gets a pool of its own.",
    },
  ];
}

export function addressProblems(desired: World, live: World): Problem[] {
  const pools = foreignObjects(desired, live, "IPAddressPool");
  const advertisements = foreignObjects(desired, live, "L2Advertisement");
  const services = foreignObjects(desired, live, "Service");
  return [
    ...objectsOf(desired, "IPAddressPool").flatMap((pool) => [
      ...overlaps(pool, pools),
      ...catchAlls(desired, pool, advertisements),
    ]),
    ...objectsOf(desired, "Service").flatMap((service) => serviceProblems(desired, live, service, services)),
  ];
}
