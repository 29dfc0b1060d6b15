// Pulumi's Node language host, which upstream does not publish as a Go module. It starts programs as that one does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Server, ServerCredentials, type ServerUnaryCall, type sendUnaryData } from "@grpc/grpc-js";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import { GetRequiredPackagesResponse, type RunRequest, RunResponse } from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { asFlags } from "../processes";
import { refuseFirstRequest } from "./probe";

/** `runtime.options` in Pulumi.yaml. */
interface RuntimeOptions {
  readonly typescript?: boolean;
  readonly tsconfig?: string;
  readonly nodeargs?: string;
}

/** The SDK exits with this once it has logged the error itself. */
const ALREADY_REPORTED = 32;

const engine = process.argv.at(-1) ?? "";

function environment(request: RunRequest, { typescript = true, tsconfig }: RuntimeOptions): NodeJS.ProcessEnv {
  const config = request.getConfigMap().toObject();
  return {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(
      Object.fromEntries(config.map(([key, value]: [string, string]) => [key.replace(":", ":config:"), value])),
    ),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: typescript ? "true" : undefined,
    PULUMI_NODEJS_TSCONFIG_PATH: tsconfig,
  };
}

async function runProgram(request: RunRequest): Promise<RunResponse> {
  const info = request.getInfo();
  if (!info) throw new Error("The engine did not say which program to run.");
  const options: RuntimeOptions = info.getOptions()?.toJavaScript() ?? {};
  const args = [
    ...(options.nodeargs?.split(/\s+/).filter(Boolean) ?? []),
    require.resolve("@pulumi/pulumi/cmd/run", { paths: [info.getProgramDirectory()] }),
    ...asFlags({
      monitor: request.getMonitorAddress(),
      engine,
      organization: request.getOrganization(),
      project: request.getProject(),
      "root-directory": info.getRootDirectory(),
      stack: request.getStack(),
      pwd: request.getPwd(),
      parallel: String(request.getParallel()),
    }),
    ...(request.getDryrun() ? ["--dry-run"] : []),
    info.getEntryPoint(),
  ];
  const program = spawn(process.execPath, args, { env: environment(request, options), stdio: "inherit" });
  const [code, signal] = await once(program, "exit");
  if (code === ALREADY_REPORTED) return new RunResponse().setBail(true);
  return new RunResponse().setError(code === 0 ? "" : `Program exited with non-zero exit code: ${code ?? signal}`);
}

const server = new Server({ "grpc.max_receive_message_length": -1 });
server.addService(LanguageRuntimeService, {
  getPluginInfo: (_: unknown, reply: sendUnaryData<PluginInfo>) => reply(null, new PluginInfo()),
  // The lab installs the plugins, so the engine has none to fetch.
  getRequiredPackages: (_: unknown, reply: sendUnaryData<GetRequiredPackagesResponse>) =>
    reply(null, new GetRequiredPackagesResponse()),
  run: (call: ServerUnaryCall<RunRequest, RunResponse>, reply: sendUnaryData<RunResponse>) =>
    runProgram(call.request).then((response) => reply(null, response), reply),
});
const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
const listener = createServer({ noDelay: true }).once("connection", (probe) => {
  refuseFirstRequest(probe);
  listener.on("connection", (socket) => injector.injectConnection(socket));
});
listener.listen(0, "127.0.0.1", () => process.stdout.write(`${(listener.address() as AddressInfo).port}\n`));
