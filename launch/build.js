const { createHash } = require("node:crypto");
const { bundlePath, changedAt, entries, replaceFile, root } = require("./files.js");

const ALSO_SHAPE_A_BUNDLE = ["package.json", "tsconfig.json", "launch/build.js", "launch/files.js"];

/**
 * The folder of the package that a bundled file belongs to, if it is not one of ours.
 * @param {string} file
 * @returns {string | undefined}
 */
function packageOf(file) {
  return /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0];
}

/**
 * The files whose change makes a bundle of this one stale.
 * @param {string} file
 * @returns {string[]}
 */
function watchedFor(file) {
  const folder = packageOf(file);
  if (folder) return [`${folder}/package.json`];
  // A new rules.ts would be imported in place of rules/index.ts.
  return [file, file.replace(/\/index\.ts$/, ".ts")];
}

/**
 * A file saved during the build may not be in it, and gets a time that never matches. Some file systems keep whole
 * seconds, and the others lag the clock by a tick.
 * @param {string} file
 * @param {number} started
 * @returns {number}
 */
function recordedTime(file, started) {
  const time = changedAt(file);
  return time + (time % 1000 === 0 ? 2000 : 20) >= started ? -1 : time;
}

/**
 * Writes an entry's bundle.
 * @param {import("./files.js").Entry} entry
 * @returns {{ code: string, packages: string[] }} The bundle, and the folders of the packages in it.
 */
function build(entry) {
  const started = Date.now();
  const { outputFiles, metafile } = require("esbuild").buildSync({
    absWorkingDir: root,
    entryPoints: [entries[entry]],
    bundle: true,
    platform: "node",
    target: "node20",
    supported: {
      // Code from a V8 cache cannot use import(), so it becomes a lazy require().
      "dynamic-import": false,
      // Node 20 gives each `{ ...a, b }` a hidden class of its own, which slows all code that reads the result.
      "object-rest-spread": false,
    },
    external: ["@pulumi/*", "@pulumiverse/*", "@kubernetes/*"],
    // Names are kept, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    metafile: true,
    write: false,
  });
  const text = outputFiles.map((output) => output.text).join("");
  const files = Object.keys(metafile.inputs);
  const watched = new Set([...files.flatMap(watchedFor), ...ALSO_SHAPE_A_BUNDLE]);
  /** @type {import("./files.js").Stamp} */
  const stamp = {
    hash: createHash("sha256").update(text).digest("hex"),
    inputs: Object.fromEntries([...watched].map((file) => [file, recordedTime(file, started)])),
  };
  const code = `//${JSON.stringify(stamp)}\n${text}`;
  replaceFile(bundlePath(entry), code);
  return { code, packages: [...new Set(files.flatMap((file) => packageOf(file) ?? []))] };
}

module.exports = { build };
