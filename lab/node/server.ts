import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { createServer } from "node:https";
import { type WebSocket, WebSocketServer } from "ws";
import { kubeletPort } from "../addresses";
import type { KeyPair } from "../certificates";
import { exitCode } from "../processes";
import type { ContainerRunner } from "./container";
import { logAs } from "./log";
import type { Pods } from "./pods";

/** The first byte of each frame of an exec. */
const channel = { stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 };

interface Call {
  readonly container?: ContainerRunner;
  readonly query: URLSearchParams;
}

/** The API server calls `/exec/NAMESPACE/POD/CONTAINER` and `/containerLogs/NAMESPACE/POD/CONTAINER`. */
function parseCall(request: IncomingMessage, pods: Pods): Call {
  const url = new URL(request.url ?? "", "https://node");
  const [, , namespace = "", pod = "", container = ""] = url.pathname.split("/");
  return { container: pods.container(namespace, pod, container), query: url.searchParams };
}

function logsOf({ container, query }: Call): string {
  if (!container || !existsSync(container.logFile)) return "";
  const lines = readFileSync(container.logFile)
    .subarray(container.logOffset)
    .toString()
    .split(/(?<=\n)/);
  return lines.slice(Math.max(0, lines.length - Number(query.get("tailLines") ?? lines.length))).join("");
}

function exitStatus(code: number): object {
  if (code === 0) return { status: "Success" };
  return {
    status: "Failure",
    reason: "NonZeroExitCode",
    details: { causes: [{ reason: "ExitCode", message: String(code) }] },
  };
}

async function exec(socket: WebSocket, { container, query }: Call): Promise<void> {
  const send = (to: number, data: Buffer): void => socket.send(Buffer.concat([Buffer.of(to), data]));
  const finish = (status: object): void => {
    send(channel.status, Buffer.from(JSON.stringify(status)));
    socket.close(1000);
  };
  socket.on("error", logAs("exec"));
  const child = container?.process?.exec?.(query.getAll("command"));
  if (!child) return finish({ status: "Failure", message: "The container runs no process." });
  child.stdout.on("data", (data: Buffer) => query.has("output") && send(channel.stdout, data));
  child.stderr.on("data", (data: Buffer) => query.has("error") && send(channel.stderr, data));
  child.stdin.on("error", logAs("exec"));
  if (!query.has("input")) child.stdin.end();
  socket.on("message", (frame: Buffer) => {
    if (frame[0] === channel.stdin) child.stdin.write(frame.subarray(1));
    if (frame[0] === channel.close) child.stdin.end();
  });
  await once(child, "close");
  finish(exitStatus(await exitCode(child)));
}

/** Serves `kubectl logs` and `kubectl exec`. The operator starts backups through the latter. */
export function serveKubeletApi({ certificate, key }: KeyPair, pods: Pods): void {
  const server = createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, (request, response) =>
    response.end(logsOf(parseCall(request, pods))),
  );
  new WebSocketServer({ server }).on("connection", (socket, request) =>
    exec(socket, parseCall(request, pods)).catch(logAs("exec")),
  );
  server.listen(kubeletPort);
}
