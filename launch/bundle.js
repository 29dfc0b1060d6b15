// Runs a bundle, which starts several times faster than ts-node. In a checkout, a stale one is first built again.
const fs = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");
const { bundlePath, changedAt, dist, replaceFile } = require("./files.js");

/** @typedef {import("./files.js").Entry} Entry */
/** @typedef {import("./files.js").Stamp & { body: string }} Bundle */

/**
 * @param {string} code
 * @returns {Bundle}
 */
function parseBundle(code) {
  const stampEnd = code.indexOf("\n");
  return { ...JSON.parse(code.slice("//".length, stampEnd)), body: code.slice(stampEnd) };
}

/**
 * @param {Entry} entry
 * @returns {Bundle}
 */
function currentBundle(entry) {
  const isInstalledPackage = changedAt("core") === 0;
  try {
    const bundle = parseBundle(fs.readFileSync(bundlePath(entry), "utf8"));
    if (isInstalledPackage) return bundle;
    if (Object.entries(bundle.inputs).every(([file, time]) => changedAt(file) === time)) return bundle;
  } catch (error) {
    if (isInstalledPackage) throw error;
  }
  return parseBundle(require("./build.js").build(entry).code);
}

/**
 * V8 accepts a cache for any source of the same length, so ours starts with the hash of the source that it is for.
 * @param {string} file
 * @param {string} hash
 * @returns {Buffer | undefined}
 */
function readCache(file, hash) {
  if (!fs.existsSync(file)) return undefined;
  const contents = fs.readFileSync(file);
  return contents.toString("latin1", 0, hash.length) === hash ? contents.subarray(hash.length) : undefined;
}

/**
 * @param {string} file
 * @param {string} hash
 * @param {Script} script
 */
function writeCache(file, hash, script) {
  try {
    replaceFile(file, Buffer.concat([Buffer.from(hash), script.createCachedData()]));
  } catch {
    // A read-only install only starts a little slower.
  }
}

/**
 * @param {Entry} entry
 * @param {string} [cacheName] Keeps the functions that this run compiles, for the next run with the same name.
 * @returns {unknown} The entry's exports.
 */
function load(entry, cacheName) {
  const { body, hash } = currentBundle(entry);
  const filename = bundlePath(entry);
  const cacheFile = cacheName && path.join(dist, "cache", `${cacheName}-${process.version}-${process.arch}`);
  const cachedData = cacheFile ? readCache(cacheFile, hash) : undefined;
  const script = new Script(`(function (exports, require, module, __filename, __dirname) {${body}\n})`, {
    filename,
    cachedData,
  });
  if (cacheFile && (!cachedData || script.cachedDataRejected)) {
    // A run that ended in bad input has compiled too little to be worth keeping.
    process.once("exit", (code) => code < 2 && writeCache(cacheFile, hash, script));
  }
  const bundled = { exports: {} };
  // This folder and dist/ are siblings, so both resolve packages alike.
  script.runInThisContext()(bundled.exports, require, bundled, filename, dist);
  return bundled.exports;
}

module.exports = { load };
