import assert from "node:assert/strict";
import { cronMistake, toOperatorCron } from "../../core/config/cron";

describe("backup schedules", () => {
  for (const [written, forOperator] of [
    ["0 3 * * *", "0 0 3 * * *"],
    [" */15  1-5 1,15 jan-MAR mon ", "0 */15 1-5 1,15 jan-MAR mon"],
    ["0 3 * * 7", "0 0 3 * * 0"],
    ["0 3 * * 5-7", "0 0 3 * * 5,6,0"],
    ["@daily", "@daily"],
  ]) {
    it(`turn ${written} into ${forOperator}`, () => {
      assert.equal(cronMistake(written), undefined);
      assert.equal(toOperatorCron(written), forOperator);
    });
  }

  for (const [written, field] of [
    ["60 3 * * *", "minute"],
    ["0 24 * * *", "hour"],
    ["0 3 0 * *", "day of the month"],
    ["0 3 * smarch *", "month"],
    ["0 3 * * 5-1", "day of the week"],
    ["*/0 3 * * *", "minute"],
  ]) {
    it(`name the ${field} in ${written}`, () => assert.match(cronMistake(written) ?? "", RegExp(`^The ${field} is`)));
  }
});
