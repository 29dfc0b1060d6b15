// Pulumi and npm start plain JavaScript, so this folder is the only part that is not TypeScript. It hands them a
// bundle, which starts several times faster than ts-node, and rebuilds it first if any source has changed.
const fs = require("node:fs");
const path = require("node:path");

const root = path.join(__dirname, "..");
const entries = {
  program: "index.ts",
  components: "components/index.ts",
  providers: "providers/index.ts",
  policy: "policy/pack.ts",
  cli: "cli/main.ts",
};

/** @typedef {keyof typeof entries} Entry */

/**
 * The change time is used because, unlike the modification time, no tool can set it back.
 * @param {string} file
 * @returns {number | undefined}
 */
function changedAt(file) {
  return fs.statSync(path.join(root, file), { throwIfNoEntry: false })?.ctimeMs;
}

/**
 * @param {string} bundle
 * @returns {boolean}
 */
function isFresh(bundle) {
  if (!fs.existsSync(bundle) || !fs.existsSync(`${bundle}.inputs`)) return false;
  /** @type {Record<string, number>} */
  const inputs = JSON.parse(fs.readFileSync(`${bundle}.inputs`, "utf8"));
  return Object.entries(inputs).every(([file, time]) => changedAt(file) === time);
}

/**
 * Another process may be loading the file at this moment, so it appears whole or not at all.
 * @param {string} file
 * @param {string | Uint8Array} contents
 */
function replaceFile(file, contents) {
  fs.writeFileSync(`${file}.${process.pid}`, contents);
  fs.renameSync(`${file}.${process.pid}`, file);
}

/**
 * @param {Entry} entry
 * @returns {string}
 */
function bundlePath(entry) {
  return path.join(root, "dist", `${entry}.js`);
}

/** @param {Entry} entry */
function build(entry) {
  const outfile = bundlePath(entry);
  const started = Date.now();
  const { outputFiles, metafile } = require("esbuild").buildSync({
    absWorkingDir: root,
    entryPoints: [entries[entry]],
    outfile,
    bundle: true,
    platform: "node",
    target: "node20",
    external: ["@pulumi/*", "@pulumiverse/*", "@kubernetes/*"],
    metafile: true,
    write: false,
  });
  fs.mkdirSync(path.dirname(outfile), { recursive: true });
  for (const output of outputFiles) replaceFile(output.path, output.contents);
  const sources = Object.keys(metafile.inputs).filter((file) => !file.includes("node_modules/"));
  const inputs = [...sources, "package-lock.json", "tsconfig.json", "launch/bundle.js"].map((file) => {
    const time = changedAt(file);
    // A file saved during the build may not be in it.
    return [file, time !== undefined && time >= started ? 0 : time];
  });
  replaceFile(`${outfile}.inputs`, JSON.stringify(Object.fromEntries(inputs)));
}

/**
 * @param {Entry} entry
 * @returns {unknown}
 */
function load(entry) {
  const isCheckout = fs.existsSync(path.join(root, entries[entry]));
  if (isCheckout && !isFresh(bundlePath(entry))) build(entry);
  return require(bundlePath(entry));
}

module.exports = { build, entries, load };
