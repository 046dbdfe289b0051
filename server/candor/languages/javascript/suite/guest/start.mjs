// Waits until the project is copied, then starts its test runner and says how that ended.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";

const [line] = await once(createInterface({ input: process.stdin }), "line");
const request = JSON.parse(line);
const kept = resolve("request.json");
writeFileSync(kept, line);

const options = [
  // With it, WebAssembly reserves more addresses than the sandbox grants.
  "--disable-wasm-trap-handler",
  `--require=${JSON.stringify(resolve(import.meta.dirname, "watch.mjs"))}`,
  request.variables.NODE_OPTIONS ?? "",
];
const { status, signal, error } = spawnSync(process.execPath, request.arguments, {
  cwd: request.folder,
  env: {
    ...process.env,
    PATH: dirname(process.execPath),
    NO_COLOR: "1",
    ...request.variables,
    NODE_OPTIONS: options.join(" "),
    CANDOR_REQUEST: kept,
  },
  stdio: ["ignore", 1, 1],
});
console.log(`\nstatus ${status ?? signal ?? error}`);
process.exit();
