// The `lab` command of the lab's shell. It hands its two words to the lab's process over a socket.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import type { Boards } from "./boards";

export const switchUsage = "lab off|on NODE|BOARD, lab cut|heal BOARD";

const actions = ["off", "on", "cut", "heal"] as const;

async function operate(boards: Boards, [word, target, ...rest]: string[]): Promise<void> {
  const action = actions.find((name) => name === word);
  if (!action || target === undefined || rest.length > 0) throw new Error(`Usage: ${switchUsage}`);
  await boards[action](target);
}

/** Answers each request with nothing, or with what went wrong. */
export async function serveSwitches(boards: Boards, port: number): Promise<void> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on("error", () => {});
    socket.once("data", (request) =>
      operate(boards, JSON.parse(String(request))).then(
        () => socket.end(),
        (error: Error) => socket.end(error.message),
      ),
    );
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
}

if (require.main === module) {
  const [port, ...words] = process.argv.slice(2);
  const socket = connect(Number(port), "127.0.0.1").end(JSON.stringify(words));
  void text(socket).then((mistake) => {
    if (mistake) console.error(mistake);
    process.exitCode = mistake ? 2 : 0;
  });
}
