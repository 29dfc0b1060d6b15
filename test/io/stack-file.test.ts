import assert from "node:assert/strict";
import { join } from "node:path";
import { readStackFile } from "../../io/stack-file";
import { folderWith } from "../support/cli";

const topology = "{ boards: { west: {}, east: {} }, controlPlane: managed }";
const read = (text, others = {}) =>
  readStackFile(join(folderWith({ "Pulumi.a.yaml": text, ...others }), "Pulumi.a.yaml"));
const refuses = (text, message) => assert.rejects(read(text), { name: "UserError", message });

describe("reading a stack file", () => {
  it("sorts keys, as Pulumi does before the program sees them", async () => {
    const { stack } = await read(`config:\n  boardwise:topology: ${topology}`);
    assert.deepEqual(
      stack.topology.boards.map(({ name }) => name),
      ["east", "west"],
    );
  });

  it("takes JSON text, keys without the project's prefix, secrets, and `on` as text", async () => {
    const { stack } = await read(
      [
        "encryptionsalt: v1:abc",
        "config:",
        "  aws:region: x",
        `  topology: '{"boards": {"a": {}}, "controlPlane": "managed"}'`,
        "  boardwise:importPassword: { secure: v1:abc }",
        "  boardwise:clusters: { pg: { parameters: { jit: on } } }",
      ].join("\n"),
    );
    assert.deepEqual(stack.secrets, ["importPassword"]);
    assert.deepEqual(stack.clusters[0].parameters, { jit: "on" });
  });

  it("falls back on the project's values, and leaves another project's keys alone", async () => {
    const project = `name: shop\nconfig:\n  boardwise:topology:\n    value: ${topology}`;
    const { stack } = await read("config:\n  replicas: 2", { "Pulumi.yaml": project });
    assert.equal(stack.topology.boards.length, 2);
    const wrong = { "Pulumi.yaml": project.replace("managed", "[]") };
    await assert.rejects(read("", wrong), { message: /Pulumi\.yaml:4: topology\.controlPlane/ });
  });

  it("gives every mistake its line", async () => {
    const text = `config:\n  boardwise:topology: ${topology}\n  boardwise:clusters:\n    pg:\n      instances: 0\n      storge: {}`;
    await refuses(text, /a\.yaml:5: clusters\.pg\.instances: .*\n.*a\.yaml:6: clusters\.pg\.storge: .*storage\?$/);
  });

  it("refuses what Pulumi would refuse, drop or decrypt", async () => {
    const start = `config:\n  boardwise:topology: ${topology}\n`;
    await refuses(`${start}  boardwise:topology: {}`, /:3: .*duplicated mapping key/);
    await refuses(`${start}---\nconfig: {}`, /:4: Pulumi ignores what follows/);
    await refuses(
      `${start}  boardwise:talos:\n    context: { secure: v1:abc }`,
      /:4: talos\.context: This is encrypted/,
    );
    await refuses("", /has no `boardwise:topology`/);
    await refuses("environment: [shared]", /`environment` cannot be read offline/);
  });
});
