export { firstBackup } from "./first-backup";
export * from "./nodes";
export { ready } from "./ready";
export { serving } from "./serving";
export { webhook } from "./webhook";
