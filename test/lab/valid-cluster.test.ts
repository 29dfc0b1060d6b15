import { defaultOperator } from "../../lab/tools/cache";
import { compareWithOperator } from "./support/admission";

describe("valid-cluster", () => {
  it("agrees with the API server and the webhook", () => compareWithOperator(defaultOperator));
});
