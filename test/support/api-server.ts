import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { folderWith } from "./cli";

export function kubeconfigFor(server: string, { context = "test", user = {}, cluster = {} } = {}) {
  return {
    clusters: [{ name: context, cluster: { server, "insecure-skip-tls-verify": true, ...cluster } }],
    users: [{ name: context, user }],
    contexts: [{ name: context, context: { cluster: context, user: context } }],
    "current-context": context,
  };
}

export function kubeconfigFile(contents: unknown) {
  return join(folderWith({ config: contents }), "config");
}

/** A server on loopback that answers with `answer`'s `[status, body]`, or never if it gives nothing. */
export async function fakeApi(answer: (url: URL, request: any) => [number, unknown] | undefined) {
  const requests: any[] = [];
  const server = createServer(async (incoming, response) => {
    const body = (await incoming.toArray()).join("");
    const request = { method: incoming.method, url: incoming.url, headers: incoming.headers, body };
    requests.push(request);
    const [status, reply] = answer(new URL(incoming.url!, "http://localhost"), request) ?? [];
    if (status) response.writeHead(status).end(typeof reply === "string" ? reply : JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, requests, server, kubeconfig: kubeconfigFile(kubeconfigFor(url, { user: { token: "t0ken" } })) };
}
