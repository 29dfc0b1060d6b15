// The engine's first call to a language host has an empty path, and any error will do for an answer. Node 26 drops the
// connection instead, so the engine would try again for ten seconds.
import type { Socket } from "node:net";

const PREFACE_BYTES = 24;
const FRAME_HEAD_BYTES = 9;
const FRAME = { headers: 1, reset: 3, settings: 4, goAway: 7 };
const NO_ERROR = 0;
const PROTOCOL_ERROR = 1;

function frame(type: number, stream: number, ...words: number[]): Buffer {
  const bytes = Buffer.alloc(FRAME_HEAD_BYTES + 4 * words.length);
  bytes.writeUIntBE(4 * words.length, 0, 3);
  bytes.writeUInt8(type, 3);
  for (const [index, word] of [stream, ...words].entries()) bytes.writeUInt32BE(word, 5 + 4 * index);
  return bytes;
}

function holdsRequest(bytes: Buffer): boolean {
  for (
    let at = PREFACE_BYTES;
    at + FRAME_HEAD_BYTES <= bytes.length;
    at += FRAME_HEAD_BYTES + bytes.readUIntBE(at, 3)
  ) {
    if (bytes[at + 3] === FRAME.headers) return true;
  }
  return false;
}

/** Refuses the first HTTP/2 request on the socket, and has the client make its next on a new connection. */
export function refuseFirstRequest(socket: Socket): void {
  let received = Buffer.alloc(0);
  socket.on("error", () => socket.destroy());
  socket.on("data", (bytes: Buffer) => {
    received = Buffer.concat([received, bytes]);
    if (socket.writableEnded || !holdsRequest(received)) return;
    socket.end(Buffer.concat([frame(FRAME.goAway, 0, 1, NO_ERROR), frame(FRAME.reset, 1, PROTOCOL_ERROR)]));
  });
  socket.write(frame(FRAME.settings, 0));
}
