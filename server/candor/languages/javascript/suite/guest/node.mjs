// A reporter for `node:test`: a line for each test file, as soon as it ends.
import { resolve } from "node:path";
import { failureOf, write } from "./log.mjs";

export default async function* report(events) {
  let [names, tests, failure, errors] = [[], [], "", ""];
  for await (const { type, data } of events) {
    if (type === "test:start") names = [...names.slice(0, data.nesting), data.name];
    if (type === "test:stderr" && /^\w*Error\b/.test(data.message)) errors ||= data.message;
    const error = data.details?.error;
    const isFile = data.nesting === 0 && resolve(data.name ?? "") === data.file;
    const hasEnded = (type === "test:pass" || type === "test:fail") && !data.skip && !data.todo;
    if (hasEnded && !isFile && error?.failureType !== "subtestsFailed") {
      const said = error ? failureOf(error.cause ?? error) : "";
      if (data.details.type === "suite") failure ||= said;
      else tests.push([[...names.slice(0, data.nesting), data.name].join(" > "), said]);
    }
    // A file counts as a test of its own only if it fails outside its tests, or has none.
    if (data.file && (type === "test:summary" || (hasEnded && isFile))) {
      failure ||= isFile && error ? errors || failureOf(error) : "";
      write({ file: data.file, failure, tests, seconds: (data.duration_ms ?? 0) / 1000 });
      [tests, failure, errors] = [[], "", ""];
    }
  }
}
