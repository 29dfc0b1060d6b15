#!/usr/bin/env node
const args = process.argv.slice(2);
const isCommand = /^[a-z]+$/.test(args[0] ?? "") && !args.includes("--help") && !args.includes("-h");
require("./bundle.js").load("cli", isCommand ? args[0] : "help");
