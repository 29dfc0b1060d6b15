import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import type { Container, Probe } from "kubernetes-types/core/v1";
import { exitCode } from "../processes";
import { pause } from "../waiting";
import type { ContainerProcess } from "./container-process";

export interface ProbeTarget {
  readonly container: Container;
  readonly address: string;
  readonly process: ContainerProcess;
  /** Aborts when the process ends. */
  readonly signal: AbortSignal;
}

/** Until a container first passes it is asked this often, whatever its period, so that the lab comes up sooner. */
const eagerPeriodMs = 500;

async function ask({ httpGet, tcpSocket, exec }: Probe, target: ProbeTarget, signal: AbortSignal): Promise<boolean> {
  if (exec) {
    const child = target.process.exec?.(exec.command ?? []);
    signal.addEventListener("abort", () => child?.kill("SIGKILL"));
    return !child || (await exitCode(child)) === 0;
  }
  const action = httpGet ?? tcpSocket;
  if (!action) return true;
  const host = action.host ?? target.address;
  const port = target.container.ports?.find(({ name }) => name === action.port)?.containerPort ?? Number(action.port);
  if (!httpGet) {
    const socket = connect({ host, port, signal });
    await once(socket, "connect");
    socket.destroy();
    return true;
  }
  const options = { host, port, path: httpGet.path, signal, agent: false, rejectUnauthorized: false };
  return new Promise((resolve, reject) => {
    (httpGet.scheme === "HTTPS" ? https : http)
      .get(options, (response) => resolve((response.resume().statusCode ?? 500) < 400))
      .on("error", reject);
  });
}

function passes(probe: Probe, target: ProbeTarget): Promise<boolean> {
  return ask(probe, target, AbortSignal.timeout((probe.timeoutSeconds ?? 1) * 1000)).catch(() => false);
}

function periodMs(probe: Probe): number {
  return (probe.periodSeconds ?? 10) * 1000;
}

async function firstPass(probe: Probe, target: ProbeTarget, deadline: number): Promise<boolean> {
  while (!target.signal.aborted && Date.now() < deadline) {
    if (await passes(probe, target)) return true;
    await pause(eagerPeriodMs, target.signal);
  }
  return false;
}

/** Reports the probe's verdict after each period, starting from a pass. */
async function follow(probe: Probe, target: ProbeTarget, report: (healthy: boolean) => void): Promise<void> {
  let failures = 0;
  let asked = Date.now();
  for (;;) {
    await pause(Math.max(0, asked + periodMs(probe) - Date.now()), target.signal);
    asked = Date.now();
    failures = !target.signal.aborted && (await passes(probe, target)) ? 0 : failures + 1;
    if (target.signal.aborted) return;
    report(failures < (probe.failureThreshold ?? 3));
  }
}

export interface ProbeEvents {
  started(): void;
  ready(isReady: boolean): void;
  /** The container must be restarted. */
  failed(probe: Probe): void;
}

/** Runs a container's startup, readiness and liveness probes for as long as its process lasts. */
export async function runProbes(target: ProbeTarget, on: ProbeEvents): Promise<void> {
  const { startupProbe, readinessProbe, livenessProbe } = target.container;
  const launched = Date.now();
  const initialDelay = ({ initialDelaySeconds = 0 }: Probe): Promise<void> =>
    pause(Math.max(0, launched + initialDelaySeconds * 1000 - Date.now()), target.signal);

  if (startupProbe) {
    await initialDelay(startupProbe);
    const deadline = Date.now() + periodMs(startupProbe) * (startupProbe.failureThreshold ?? 3);
    const passed = await firstPass(startupProbe, target, deadline);
    if (target.signal.aborted) return;
    if (!passed) return on.failed(startupProbe);
  }
  on.started();
  if (livenessProbe) {
    void initialDelay(livenessProbe).then(() =>
      follow(livenessProbe, target, (healthy) => healthy || on.failed(livenessProbe)),
    );
  }
  if (!readinessProbe) return on.ready(true);
  await initialDelay(readinessProbe);
  if (!(await firstPass(readinessProbe, target, Number.POSITIVE_INFINITY)) || target.signal.aborted) return;
  on.ready(true);
  await follow(readinessProbe, target, on.ready);
}
