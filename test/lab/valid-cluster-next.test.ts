import { nextOperator } from "../../lab/tools/cache";
import { describeSlow } from "./support";
import { compareWithOperator } from "./support/admission";

describeSlow("valid-cluster on the next operator", () => {
  it("agrees with the API server and the webhook", () => compareWithOperator(nextOperator));
});
