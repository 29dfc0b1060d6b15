import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:http2";
import { type AddressInfo, createServer } from "node:net";
import { refuseFirstRequest } from "../../lab/pulumi/probe";

describe("the language host's first connection", () => {
  it("fails its request alone, and sends the client elsewhere without an error", async () => {
    const server = createServer(refuseFirstRequest).listen(0, "127.0.0.1").unref();
    await once(server, "listening");
    const session = connect(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    const [[code, lastStream], [error]] = await Promise.all([
      once(session, "goaway"),
      once(session.request(), "error"),
    ]);
    assert.deepEqual([code, lastStream, error.code], [0, 1, "ERR_HTTP2_STREAM_ERROR"]);
  });
});
