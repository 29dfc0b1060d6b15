import { randomInt } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import type { Service } from "kubernetes-types/core/v1";
import type { EndpointSlice } from "kubernetes-types/discovery/v1";
import type { Api } from "../api";
import { ip } from "../namespaces";
import { reconciler } from "../waiting";
import { logAs } from "./log";
import { type Route, serviceRoutes, type Target } from "./service-routes";

/** The client's own connect succeeds at once here, so its timeout cannot save it from a dead backend. */
const connectTimeoutMs = 5000;
const socketOptions = { allowHalfOpen: true, noDelay: true };

function forward(client: Socket, backends: readonly Target[]): void {
  const backend = backends[randomInt(backends.length || 1)];
  if (!backend) {
    client.on("error", () => {}).resetAndDestroy();
    return;
  }
  const server = connect({ ...backend, ...socketOptions, timeout: connectTimeoutMs });
  server.on("connect", () => server.setTimeout(0));
  server.on("timeout", () => server.destroy(new Error("The backend did not answer.")));
  server.on("error", () => client.destroy());
  client.on("error", () => server.destroy());
  client.pipe(server).pipe(client);
}

/** Stands in for kube-proxy: a TCP forwarder for each address of each Service. */
export function startServiceProxy(api: Api, node: string): void {
  let services: Service[] = [];
  let slices: EndpointSlice[] = [];
  let routes = new Map<string, Route>();
  const listeners = new Map<string, Server>();

  async function listen(key: string, { host, port, isLoadBalancer }: Route): Promise<void> {
    if (isLoadBalancer) await ip([`route replace local ${host} dev lo`]);
    const listener = createServer(socketOptions, (client) => forward(client, routes.get(key)?.backends ?? []));
    await once(listener.listen(port, host), "listening");
    listeners.set(key, listener);
  }

  const sync = reconciler(async () => {
    routes = new Map(serviceRoutes(services, slices, node).map((route) => [`${route.host}:${route.port}`, route]));
    for (const [key, listener] of listeners) {
      if (routes.has(key)) continue;
      listener.close();
      listeners.delete(key);
    }
    for (const [key, route] of routes) if (!listeners.has(key)) await listen(key, route);
  }, logAs("service proxy"));

  api.watch<Service>("/api/v1/services", (latest) => {
    services = latest;
    sync();
  });
  api.watch<EndpointSlice>("/apis/discovery.k8s.io/v1/endpointslices", (latest) => {
    slices = latest;
    sync();
  });
}
