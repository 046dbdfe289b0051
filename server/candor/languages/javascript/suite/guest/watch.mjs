// Loaded into every process of a run. Notes which test runs which marks, and what hinders it.
import { watchWithheld } from "../../runtime/guest/withheld.mjs";
import { nameOf, request, write } from "./log.mjs";
import { spelled } from "./spelling.mjs";

const [net, children, { randomBytes }] = ["net", "child_process", "crypto"].map((name) => process.getBuiltinModule(name));
const nodeTest = process.env.NODE_TEST_CONTEXT && process.getBuiltinModule("node:test");
const [JEST, MAIN] = [Symbol.for("$$jest-matchers-object"), process.argv[1]];
const unset = new Set(request.unset);
const realms = new WeakSet();
let realm = globalThis;
let place = {};

/** The test file that is running, the test if one is, and what gives that test's name. */
function running() {
  const vitest = realm.__vitest_worker__;
  if (vitest) return [vitest.filepath, vitest.current?.tasks ? undefined : vitest.current, nameOf];
  const jest = realm[JEST]?.state;
  if (jest) return [jest.testPath, jest.currentTestName, String];
  return nodeTest ? [MAIN, nodeTest.getTestContext?.(), (test) => test.fullName] : [];
}

function here() {
  const [file, test, spell] = running();
  if (!place.key || file !== place.file || test !== place.test) {
    place = { file, test, key: randomBytes(6).toString("base64"), marks: new Set() };
    write({ key: place.key, file: file ?? "", test: test ? spell(test) : "" });
  }
  return place;
}

const hinder = (what) => write({ key: here().key, hindrance: `it needs ${what}, which the sandbox does not allow` });

function watchVariables({ process }) {
  process.env = new Proxy(process.env, {
    get(variables, name) {
      if (unset.has(name) && !(name in variables)) hinder(`the variable ${name}`);
      return variables[name];
    },
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}

// jest gives each test file its own globals, and a copy of `process`.
process.__candor = (mark, globals, given) => {
  realm = globals;
  const { key, marks } = here();
  if (marks.has(mark)) return;
  marks.add(mark);
  if (unset.size && !realms.has(realm)) watchVariables(realm);
  realms.add(realm);
  const call = given && spelled(given);
  write(call ? [key, mark, call] : [key, mark]);
};

function before(owner, name, onCall) {
  owner[name] = new Proxy(owner[name], {
    apply: (target, receiver, given) => (onCall(given.flat()[0]), Reflect.apply(target, receiver, given)),
  });
}

before(net.Socket.prototype, "connect", (to) => to?.path || hinder("the network"));
before(net.Server.prototype, "listen", () => hinder("to start a server"));
for (const name of ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync"]) {
  before(children, name, (program) => program === process.execPath || /esbuild$/.test(program) || hinder(`to start ${program}`));
}
watchWithheld(new Set(request.withheld), (name) => hinder(`to read ${name}`));

// Before version 8, vite looks this name up though it serves nothing. `/etc/hosts` is closed.
const names = process.getBuiltinModule("dns").promises;
const { lookup } = names;
names.lookup = async (name, options) =>
  name === "localhost" && !options?.all ? { address: "127.0.0.1", family: 4 } : lookup(name, options);

// Workers report their memory, which Node would read from `/proc`.
process.memoryUsage = () => {
  const heap = process.getBuiltinModule("v8").getHeapStatistics();
  const rss = process.resourceUsage().maxRSS * 1024;
  return { rss, heapTotal: heap.total_heap_size, heapUsed: heap.used_heap_size, external: heap.external_memory, arrayBuffers: 0 };
};
process.memoryUsage.rss = () => process.memoryUsage().rss;

// Runners end their workers with a signal, and none can be sent here.
children.ChildProcess.prototype.kill = function () {
  hinder("to send a signal");
  if (this.connected) this.disconnect();
  return (this.killed = true);
};
// A listener would keep the process alive, or with `unref`, let it end too early.
const leave = process.reallyExit.bind(process, 0);
if (process.send) before(process, "emit", (event) => event === "disconnect" && leave());
