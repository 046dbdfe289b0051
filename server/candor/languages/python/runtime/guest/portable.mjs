// Hosts the guest as WebAssembly. Restoring its memory after each candidate stands in for a fork.
import process from "node:process";
import { constants, readSync, writeSync } from "node:fs";

const [runtime, runtimeUrl] = Deno.args;
const MOST_COPIED = 256 << 20;

function* lines() {
  const chunk = new Uint8Array(1 << 16);
  const decoder = new TextDecoder();
  let pending = "";
  for (let size; (size = readSync(0, chunk)); ) {
    const parts = decoder.decode(chunk.subarray(0, size), { stream: true }).split("\n");
    parts[0] = pending + parts[0];
    pending = parts.pop();
    yield* parts;
  }
}

function reply(line) {
  let rest = new TextEncoder().encode(`${line}\n`);
  while (rest.length) rest = rest.subarray(writeSync(1, rest));
}

// Emscripten asks for Node's own constants, which Deno would refuse.
process.binding = () => ({ fs: constants });
const { loadPyodide } = await import(`${runtimeUrl}/pyodide.mjs`);
const ignore = () => {};
const python = await loadPyodide({
  indexURL: `${runtime}/`,
  jsglobals: {},
  stdin: () => null,
  stdout: ignore,
  stderr: ignore,
  env: { PYTHONHASHSEED: Deno.args[2] },
});
Deno.permissions.revokeSync({ name: "read", path: runtime });

let deadline = Infinity;
const SIGALRM = 14;
python.setInterruptBuffer({
  get 0() {
    if (performance.now() < deadline) return 0;
    // It comes again soon, in case the candidate catches it.
    deadline = performance.now() + 200;
    return SIGALRM;
  },
  set 0(_) {},
});
const setTimer = (seconds) => {
  deadline = seconds ? performance.now() + 1000 * seconds : Infinity;
};

const requests = lines();
python.FS.mkdirTree("/guest/_candor_guest");
for (const [name, text] of Object.entries(JSON.parse(requests.next().value))) {
  python.FS.writeFile(`/guest/_candor_guest/${name}`, text);
}
python.runPython("import sys; sys.path.append('/guest'); sys.dont_write_bytecode = True");
const guest = python.pyimport("_candor_guest.portable").Guest(reply, setTimer);
const [prepare, attempt] = [guest.prepare, guest.attempt];
for (const line of requests) {
  if (prepare(line)) {
    const [memory, files] = [python._module.HEAPU8.slice(), new Set(python.FS.streams)];
    const status = attempt();
    setTimer(0);
    python.FS.streams.filter((file) => file && !files.has(file)).forEach((file) => python.FS.close(file));
    python._module.HEAPU8.set(memory);
    // Memory never shrinks, and the next copy of so much would pass the cap: ask to be replaced.
    reply(JSON.stringify({ status: python._module.HEAPU8.length > MOST_COPIED ? null : status }));
  }
}
