export * from "./nodes";
