// A reporter for vitest: a line for each test file, as soon as it ends.
import { failureOf, nameOf, write } from "./log.mjs";

const within = (task) => [task, ...(task.tasks ?? []).flatMap(within)];
const failure = ({ result }) => (result?.state === "fail" ? failureOf(result.errors?.[0]) : "");

export default class Reporter {
  #told = new Set();

  #tell(file) {
    if (this.#told.has(file.id)) return;
    this.#told.add(file.id);
    const tasks = within(file);
    const tests = tasks.filter((task) => !task.tasks && ["pass", "fail"].includes(task.result?.state));
    const broken = tasks.find((task) => task.tasks && task.result?.errors?.length);
    write({
      file: file.filepath,
      failure: broken ? failureOf(broken.result.errors[0]) : "",
      tests: tests.map((test) => [nameOf(test), failure(test)]),
      seconds: (file.result?.duration ?? 0) / 1000,
    });
  }

  onTestModuleEnd({ task }) {
    this.#tell(task);
  }

  /** An error that nothing handled fails the run, though no test has failed. */
  onTestRunEnd(_, errors) {
    for (const error of errors) {
      if (error.VITEST_TEST_PATH) write({ file: error.VITEST_TEST_PATH, failure: failureOf(error) });
      else console.log(failureOf(error), error.cause ? failureOf(error.cause) : "");
    }
  }

  /** Before version 3, this is the only one that is called. */
  onFinished(files = [], errors = []) {
    for (const file of files) this.#tell(file);
    this.onTestRunEnd(files, errors);
  }
}
