import type { Rule } from "../findings";
import { archiveReuse } from "./archive-reuse";
import { backupConfigured } from "./backup-configured";
import { backupRegion } from "./backup-region";
import { backupSchedule } from "./backup-schedule";
import { clusterFits } from "./cluster-fits";
import { dataProtected } from "./data-protected";
import { DRIFT_RULES } from "./drift";
import { isolatedPrimary } from "./isolated-primary";
import { safeChange } from "./safe-change";
import { talosLabels } from "./talos-labels";
import { talosNoReboot } from "./talos-no-reboot";
import { validCluster } from "./valid-cluster";

/** Every rule, in the order of reports. */
export const RULES: readonly Rule[] = [
  validCluster,
  talosNoReboot,
  talosLabels,
  archiveReuse,
  isolatedPrimary,
  dataProtected,
  backupConfigured,
  backupSchedule,
  backupRegion,
  safeChange,
  clusterFits,
  ...DRIFT_RULES,
];
