import type { Rule } from "../findings";
import { archiveReuse } from "./archive-reuse";
import { backupConfigured } from "./backup-configured";
import { backupRegion } from "./backup-region";
import { backupSchedule } from "./backup-schedule";
import { dataProtected } from "./data-protected";
import { isolatedPrimary } from "./isolated-primary";
import { talosLabels } from "./talos-labels";
import { talosNoReboot } from "./talos-no-reboot";

/** Every rule, in the order of reports. */
export const RULES: readonly Rule[] = [
  talosNoReboot,
  talosLabels,
  archiveReuse,
  isolatedPrimary,
  dataProtected,
  backupConfigured,
  backupSchedule,
  backupRegion,
];
