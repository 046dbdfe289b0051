// Every process and thread of a run appends lines of JSON to one file, which the host reads.
const { openSync, readFileSync, writeSync } = process.getBuiltinModule("fs");
const { stringify } = JSON;

export const request = JSON.parse(readFileSync(process.env.CANDOR_REQUEST, "utf8"));
const log = openSync(request.log, "a");

export function write(record) {
  writeSync(log, `${stringify(record)}\n`);
}

/** Never empty. */
export const failureOf = (error) => `${error?.name && error.message ? `${error.name}: ` : ""}${error?.message || error || "it failed"}`.slice(0, 2000);

/** The names of a vitest task and of the suites around it. */
export const nameOf = (task) => (task.suite && !task.suite.filepath ? `${nameOf(task.suite)} > ${task.name}` : task.name);
