#!/usr/bin/env node
const args = process.argv.slice(2);
const isCommand = /^[a-z]+$/.test(args[0] ?? "") && !args.includes("--help") && !args.includes("-h");
require("./bundle.js").load("cli", isCommand ? args[0] : "help");

// Node 20 has no middle tier of compiler, and in a run this short it spends more on optimising than it gains.
if (process.versions.node.startsWith("20.")) {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--interrupt-budget=300000");
  // A code cache holds only under the flags that it was written with, so the default comes back first.
  process.prependOnceListener("exit", () => setFlagsFromString("--interrupt-budget=67584"));
}
