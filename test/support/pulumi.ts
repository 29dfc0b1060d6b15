import * as pulumi from "@pulumi/pulumi";
import { MockMonitor } from "@pulumi/pulumi/runtime/mocks";
import { waitForRPCs } from "@pulumi/pulumi/runtime/settings";

/** Runs a program on Pulumi's mocks, and returns what the engine would be sent, options and secret marks included. */
export async function registrations(program: () => unknown, outputsOf = (_: any): object => ({})) {
  const requests: any[] = [];
  const { registerResource } = MockMonitor.prototype;
  MockMonitor.prototype.registerResource = function (request, callback) {
    return registerResource.call(this, request, (error, response) => {
      requests.push({
        urn: response?.getUrn(),
        type: request.getType(),
        name: request.getName(),
        parent: request.getParent(),
        provider: request.getProvider(),
        protect: request.getProtect(),
        after: request.getDependenciesList(),
        inputs: request.getObject().toJavaScript(),
      });
      callback(error, response);
    });
  };
  // With no engine to send them to, Pulumi prints its log messages.
  const { log, warn, error } = console;
  Object.assign(console, { log: () => {}, warn: () => {}, error: () => {} });
  try {
    await pulumi.runtime.setMocks({
      newResource: (args) => ({ id: args.name, state: { ...args.inputs, ...outputsOf(args) } }),
      call: () => ({}),
    });
    await program();
    await waitForRPCs();
    return requests.filter(({ type }) => type !== "pulumi:pulumi:Stack");
  } finally {
    Object.assign(console, { log, warn, error });
    MockMonitor.prototype.registerResource = registerResource;
  }
}
