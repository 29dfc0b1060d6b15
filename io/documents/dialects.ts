// kubectl and Pulumi read YAML with two versions of one Go library, and neither follows a YAML standard to the letter.
import {
  boolCoreTag,
  boolYaml11Tag,
  defineScalarTag,
  FAILSAFE_SCHEMA,
  type LoadOptions,
  mapTag,
  mergeTag,
  NOT_RESOLVED,
  nullCoreTag,
  seqTag,
  strTag,
  timestampTag,
} from "js-yaml";

export type Dialect = Pick<LoadOptions, "schema" | "json">;

/** Go's numbers: a leading zero means octal, as in `defaultMode: 0644`, and `12:30` is text. */
function toNumber(source: string): number | typeof NOT_RESOLVED {
  const digits = source.replaceAll("_", "");
  const [, sign, octal, prefixed] = /^([-+]?)(?:0([0-7]+)|(0x[\da-f]+|0o[0-7]+|0b[01]+))$/i.exec(digits) ?? [];
  if (sign !== undefined) return (sign === "-" ? -1 : 1) * Number(prefixed ?? `0o${octal}`);
  const isDecimal = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(digits);
  return isDecimal && Number.isFinite(Number(digits)) ? Number(digits) : NOT_RESOLVED;
}

const number = { resolve: toNumber, identify: () => false, implicitFirstChars: [..."+-.0123456789"] };

/** Tags of other tools, such as `!Ref`, are ignored. */
const localTags = [strTag, seqTag, mapTag].map((tag) => ({ ...tag, tagName: "!", matchByTagPrefix: true }));

const GO_SCHEMA = FAILSAFE_SCHEMA.withTags(
  nullCoreTag,
  mergeTag,
  defineScalarTag("tag:yaml.org,2002:int", { ...number, implicit: true }),
  defineScalarTag("tag:yaml.org,2002:float", number),
  { ...strTag, tagName: "tag:yaml.org,2002:binary" },
  localTags,
);

/** `yes`, `no`, `on` and `off` are booleans, dates stay text, and of two equal keys the last one counts. */
export const KUBECTL: Dialect = {
  schema: GO_SCHEMA.withTags(boolYaml11Tag, { ...strTag, tagName: timestampTag.tagName }),
  json: true,
};

/** Only `true` and `false` are booleans, dates are parsed, and two equal keys are refused. */
export const PULUMI: Dialect = { schema: GO_SCHEMA.withTags(boolCoreTag, timestampTag) };
