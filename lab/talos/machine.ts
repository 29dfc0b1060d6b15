// One Talos node: its configs, and what applying one does.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { status } from "@grpc/grpc-js";
import { loadAll } from "js-yaml";
import type { Node } from "kubernetes-types/core/v1";
import { isLabelKey, isLabelValue } from "../../core/kubernetes/labels";
import { readSection } from "../../core/talos/documents";

export type Mode = "REBOOT" | "AUTO" | "NO_REBOOT" | "STAGED" | "TRY";

export class TalosError extends Error {
  constructor(
    readonly code: status,
    message: string,
  ) {
    super(message);
  }
}

const REBOOT_FIELDS = ["type", "token", "disks", "files", "env", "udev", "systemDiskEncryption"];

function rebootFields(documents: readonly unknown[]): unknown[] {
  const main = documents[0] as { machine?: Record<string, unknown> };
  return REBOOT_FIELDS.map((field) => main.machine?.[field]);
}

function validate(documents: readonly unknown[]): void {
  const illegal = Object.entries(readSection(documents, "labels")).find(
    ([key, value]) => !isLabelKey(key) || !isLabelValue(value),
  );
  if (illegal) throw new TalosError(status.INVALID_ARGUMENT, `invalid machine node labels: ${illegal[0]}`);
}

/** Like Talos's own diffs, this shows the unchanged lines around a change, secrets included. */
function unredactedDiff(before: string, after: string): string {
  const known = new Set(before.split("\n"));
  return after.replace(/^.*$/gm, (line) => `${known.has(line) ? " " : "+"}${line}`);
}

export class Machine {
  /** For tests: any change is refused in no-reboot mode. */
  needsReboot = false;
  /** For tests: awaited after each apply, before talosctl gets its answer. */
  afterApply?: () => void | Promise<void>;
  /** The config for the next boot. Unset from a boot until the first apply. */
  persistent?: string;
  /** The Node object as last seen. */
  node?: Node;
  controllerManagerStartedAt = new Date().toISOString();
  private reboots = 0;
  private lastBoot: string;

  constructor(
    readonly name: string,
    public active: string,
    private readonly host: { bootId(): string; onConfig(before: readonly unknown[]): void },
  ) {
    this.lastBoot = this.bootId;
  }

  get documents(): unknown[] {
    return loadAll(this.active);
  }

  get bootId(): string {
    const hex = createHash("md5").update(`${this.host.bootId()} ${this.reboots}`).digest("hex");
    return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }

  /** Only the boot id and the configs take part: the node's pods keep running. */
  reboot(): void {
    this.reboots++;
    this.noticeBoot();
  }

  /** A node that has been switched off and on runs its persistent config. */
  noticeBoot(): void {
    if (this.lastBoot === this.bootId) return;
    this.lastBoot = this.bootId;
    const config = this.persistent ?? this.active;
    this.persistent = undefined;
    this.activate(config);
  }

  activate(config: string): void {
    const before = this.documents;
    this.active = config;
    this.host.onConfig(before);
  }

  /** Returns the details that talosctl prints. */
  apply(config: string, mode: Mode, dryRun: boolean): string {
    if (mode === "TRY") throw new TalosError(status.UNIMPLEMENTED, "the lab has no try mode");
    const documents = loadAll(config);
    validate(documents);
    const diff = unredactedDiff(this.active, config);
    const isImmediate = !this.needsReboot && isDeepStrictEqual(rebootFields(documents), rebootFields(this.documents));
    if (mode === "NO_REBOOT" && !isImmediate) {
      throw new TalosError(status.INVALID_ARGUMENT, `this config change can't be applied in immediate mode\n${diff}`);
    }
    const reboots = mode === "REBOOT" || (mode === "AUTO" && !isImmediate);
    const details =
      mode === "STAGED"
        ? "Staged configuration to be applied after the next reboot"
        : `Applied configuration ${reboots ? "with" : "without"} a reboot`;
    if (dryRun) return `Dry run summary:\n${details} (skipped in dry-run).\nConfig diff:\n\n${diff}`;

    this.persistent = config;
    if (reboots) this.reboot();
    else if (mode !== "STAGED") this.activate(config);
    return details;
  }
}
