export { firstBackup } from "./first-backup";
export * from "./nodes";
export { ready } from "./ready";
export { webhook } from "./webhook";
