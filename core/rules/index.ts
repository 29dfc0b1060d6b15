import type { Rule } from "../findings";

/** Every rule, in the order of reports. */
export const RULES: readonly Rule[] = [];
