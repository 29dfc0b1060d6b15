import assert from "node:assert/strict";
import { explain, NodeAwayError } from "../../io/talosctl-errors";
import { PLANTED_SECRET } from "../../lab/talos/config";

describe("talosctl's failures", () => {
  const cases = [
    [{ code: "ENOENT" }, /not on the PATH/, false],
    [{ code: 1, stderr: "rpc error: code = PermissionDenied desc = not authorized" }, /os:admin/, false],
    [{ code: 1, stderr: "rpc error: code = InvalidArgument desc = 1 error occurred" }, /invalid/, false],
    [{ code: 1, stderr: "rpc error: code = FailedPrecondition" }, /under way/, false],
    [{ code: 1, stderr: "code = Unavailable desc = x509: certificate has expired" }, /do not trust/, true],
    [{ killed: true }, /does not answer/, true],
    [{ code: 2, stderr: "something new" }, /withheld.*run `talosctl get mc`/, false],
  ] as const;
  for (const [failure, message, isAway] of cases) {
    it(`are explained as ${message}, without their text`, () => {
      const stderr = `${"stderr" in failure ? failure.stderr : ""}\n secret: ${PLANTED_SECRET}`;
      const error = explain("rock5", "talosctl get mc", { ...failure, stderr });
      assert.match(error.message, message);
      assert.equal(error instanceof NodeAwayError, isAway);
      assert.ok(!error.stack!.includes(PLANTED_SECRET));
    });
  }
});
