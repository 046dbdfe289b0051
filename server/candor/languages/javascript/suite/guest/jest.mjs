// A reporter for jest: a line for each test file, as soon as it ends.
import { failureOf, write } from "./log.mjs";

export default class Reporter {
  onTestResult({ path }, { testResults, testExecError, perfStats }) {
    const tests = testResults.filter(({ status }) => status === "passed" || status === "failed");
    write({
      file: path,
      failure: testExecError ? failureOf(testExecError) : "",
      tests: tests.map((test) => [test.fullName, test.status === "failed" ? failureOf(test.failureMessages[0]) : ""]),
      seconds: perfStats.runtime / 1000,
    });
  }
}
