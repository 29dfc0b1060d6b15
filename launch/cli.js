#!/usr/bin/env node
const args = process.argv.slice(2);
const isCommand = /^[a-z]+$/.test(args[0] ?? "") && !args.includes("--help") && !args.includes("-h");
require("./bundle.js").load("cli", isCommand ? args[0] : "help");

// Node 20 is tuned for servers. In a `check` of many Clusters it spends more on optimising, and on keeping pauses short,
// than it gains.
if (args[0] === "check" && process.versions.node.startsWith("20.")) {
  const { setFlagsFromString } = require("node:v8");
  setFlagsFromString("--interrupt-budget=300000 --no-incremental-marking");
  // A code cache holds only under the flags that it was written with, so the defaults come back first.
  process.prependOnceListener("exit", () => setFlagsFromString("--interrupt-budget=67584 --incremental-marking"));
}
