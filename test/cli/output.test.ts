import assert from "node:assert/strict";
import { bullets, code, findingsSection, heading, paragraph, steps, table, toJson, toned } from "../../cli/output";
import { alikeFindings } from "../../cli/output/findings";
import { toMarkdown } from "../../cli/output/markdown";
import { toText } from "../../cli/output/text";

const plain = { hasColour: false, width: Infinity };
const finding = (rest) => ({ rule: "drainable", severity: "warning", subject: "S", problem: "P", fix: "F", ...rest });
const boards = (name): any => ({
  kind: "boards",
  boards: [{ name, notes: [name], nodes: [{ name, notes: [name] }], holds: [name] }],
});
const everywhere = (name) => [
  heading(name),
  paragraph(name, toned("bad", name)),
  bullets([name]),
  steps([name]),
  table([name], [[name]]),
  code(name),
  boards(name),
  ...findingsSection([finding({ subject: name, problem: name, fix: name, source: { file: name, line: 1 } })]),
];

describe("reports", () => {
  it("lets no name act on the terminal, in any format", () => {
    const name = "a\u001b[2J\r\u009b\u202eb";
    for (const output of [toText(everywhere(name), plain), toMarkdown(everywhere(name)), toJson({ name })]) {
      assert.doesNotMatch(output.replaceAll("\n", ""), /[\p{Cc}\p{Cf}]/u);
    }
    assert.equal(JSON.parse(toJson({ name })).name, name);
  });

  it("keeps names as text in Markdown", () => {
    const expected = {
      "<img src=x> [a](b) *c* _d_": "\\<img src=x\\> \\[a\\](b) \\*c\\* \\_d\\_",
      "# a\n> b": "\\# a<br>\\> b",
      "- a": "\\- a",
      "1. a": "1\\. a",
      "ask @all, see #1 or http://192.0.2.1.": "ask `@all`, see `#1` or `http://192.0.2.1`.",
      "set `a_b` and ` <b>": "set `a_b` and \\` \\<b\\>",
      "`a``<b>`": "`a<b>`",
    };
    for (const [name, markdown] of Object.entries(expected))
      assert.equal(toMarkdown([paragraph(name)]), `${markdown}\n`);
    assert.equal(toMarkdown([table(["a"], [["x|y `|`"]])]), "| a |\n|---|\n| x\\|y `\\|` |\n");
    assert.equal(toMarkdown([code("```\nx")]), "````\n```\nx\n````\n");
  });

  it("keeps names as text in Mermaid", () => {
    const lines = toMarkdown([boards('a"]\nend; click `<b>` %%{x}')]).split("\n");
    assert.equal(lines.length, 8);
    for (const line of lines.slice(2, 5)) assert.match(line, /^ +(subgraph )?\w+\[\(?"([\w ,]|#\d+;|<br>)+"\)?\]$/);
  });

  it("fits a narrow screen, and colours only when asked", () => {
    const long = "word ".repeat(20).trim();
    const blocks = [paragraph(long), table(["a", "b"], [[toned("bad", "x"), long]]), bullets([long])];
    const narrow = toText(blocks, { hasColour: false, width: 40 });
    assert.ok(narrow.split("\n").every((line) => line.length <= 40));
    assert.equal(narrow.match(/word/g)?.length, 60);
    assert.ok(!narrow.includes("\u001b"));
    assert.ok(toText(blocks, { hasColour: true, width: 40 }).includes("\u001b[31mx"));
  });

  it("groups findings that differ only in their subject, in the order of each group's first", () => {
    const differences = [
      {},
      { problem: "Q" },
      { fix: "G" },
      { rule: "schedulable" },
      { severity: "error" },
      { waived: "W" },
    ];
    const findings = ["a", "b"].flatMap((name) =>
      differences.map((rest, at) => finding({ ...rest, subject: name + at })),
    );
    const groups = alikeFindings(findings).map((alike) => alike.map(({ subject }) => subject).join());
    assert.deepEqual(groups, ["a0,b0", "a1,b1", "a2,b2", "a3,b3", "a4,b4", "a5,b5"]);
  });

  it("puts the gravest findings first and counts them", () => {
    const findings = [finding({ severity: "info", waived: "W" }), finding({}), finding({ severity: "error" })];
    const text = toText(findingsSection(findings), plain);
    assert.match(text, /error .*warning .*waived .*Waived: W\n\n1 error, 1 warning, 1 waived finding\.\n$/s);
  });
});
