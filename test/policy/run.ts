// Calls the pack's policies as Pulumi's SDK does, with properties that throw where a value is unknown.
import { unknownCheckingProxy } from "@pulumi/policy";
import { policiesFor } from "../../policy/policies";
import { homelabConfig } from "../support/stacks";

export { unknownStringValue as UNKNOWN } from "@pulumi/policy/proxy";

export function resource(type: string, name: string, props: object, protect = true) {
  return {
    type,
    name,
    urn: `urn:pulumi:test::test::${type}::${name}`,
    props: unknownCheckingProxy(props),
    opts: { protect },
  };
}

export function resourceOf(object, protect = true) {
  const group = object.apiVersion === "v1" ? "core/v1" : object.apiVersion;
  return resource(
    `kubernetes:${group}:${object.kind}`,
    `${object.metadata?.namespace}-${object.metadata?.name}`,
    object,
    protect,
  );
}

export function stackConfig(config) {
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [`boardwise:${key}`, JSON.stringify(value)]));
}

export const onHomelab = (rest = {}) => stackConfig({ topology: homelabConfig().topology, ...rest });

/** @param levels As `--policy-pack-config` sets them, by policy or for `all`. */
export function runPack(resources, config = onHomelab(), { settings = {}, levels = {} as any } = {}) {
  const violations: { policy: string; level: string; phase: string; message: string; urn?: string }[] = [];
  const policies = policiesFor(config);
  const each = (phase, args, validate) => {
    for (const policy of policies) {
      const level = levels[policy.name] ?? levels.all ?? policy.enforcementLevel;
      const report = ({ message, urn, enforcementLevel }) =>
        violations.push({ policy: policy.name, level: enforcementLevel ?? level, phase, message, urn });
      if (level !== "disabled")
        policy[validate]({ ...args, getConfig: () => (policy.name === "settings" ? settings : {}) }, report);
    }
  };
  for (const one of resources) each("resource", one, "validateResource");
  each("stack", { resources }, "validateStack");
  return { violations, blocking: violations.filter(({ level }) => level === "mandatory") };
}
