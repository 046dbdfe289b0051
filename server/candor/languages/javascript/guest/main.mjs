// Loads one candidate in its module, and reports each probe on a line of JSON.
import { encode, spoiled } from "./values.mjs";

const MOST_PRINTED = 10000;
const INVALID = Symbol("invalid input");
const { stringify } = JSON;
const [write, encoder] = [Deno.stdout.writeSync.bind(Deno.stdout), new TextEncoder()];

function report(message) {
  let rest = encoder.encode(`${stringify(message)}\n`);
  while (rest.length) rest = rest.subarray(write(rest));
}

async function readRequest() {
  let line = "";
  for await (const chunk of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    line += chunk;
    if (chunk.endsWith("\n")) return JSON.parse(line);
  }
  Deno.exit(0);
}

class Unavailable extends Error {}

const request = await readRequest();
const commonModules = [];
let evaluate, probe, call, printed, loadFailure;

function holds(expression, names, result) {
  const values = { old: call.old, result, ...names };
  try {
    const check = evaluate(`(function (${Object.keys(values)}) { return (${expression}\n); })`);
    return Boolean(check.apply(call.receiver, Object.values(values)));
  } catch {
    return false;
  }
}

/** What each argument holds, and each field of `this`. */
function state({ names, receiver }) {
  const fields = Object.entries(receiver ?? {}).map(([name, value]) => [`this.${name}`, value]);
  return new Map([...Object.entries(names), ...fields].map(([place, value]) => [place, encode(value)]));
}

function copied(value) {
  try {
    return structuredClone(value);
  } catch {
    return value;
  }
}

globalThis.__candor = {
  keep(inModule) {
    evaluate = inModule;
  },
  unwritten(name) {
    throw new Unavailable(`it calls ${name}, which is not written yet`);
  },
  enter(names, receiver) {
    if (!probe || call) return;
    const old = Object.fromEntries(Object.entries(names).map(([name, value]) => [name, copied(value)]));
    call = { names, receiver, old };
    call.before = state(call);
    const broken = request.pre.find((condition) => !holds(condition, names));
    call.breach = broken && `pre: ${broken}`;
    // The user's own example goes on: it may be about what happens then.
    if (broken && !probe.inSession) throw INVALID;
  },
  commonJs(number) {
    const module = (commonModules[number] = { exports: {} });
    const require = (name) => {
      const found = commonModules[request.modules[number].required[name]]?.exports ?? process.getBuiltinModule(name);
      const refuse = () => {
        throw new Unavailable(`it needs ${name}, which is out of the sandbox's reach`);
      };
      const absent = new Proxy(function () {}, { get: () => absent, apply: refuse, construct: refuse });
      return found ?? absent;
    };
    return { module, exports: module.exports, require };
  },
};
for (const name of ["log", "info", "warn", "error", "debug"]) {
  console[name] = (...parts) => {
    const line = parts.map((part) => (typeof part === "string" ? part : Deno.inspect(part))).join(" ");
    if (printed?.length < MOST_PRINTED) printed += `${line}\n`;
  };
}
for (const event of ["error", "unhandledrejection"]) addEventListener(event, (one) => one.preventDefault());

/** Why the sandbox or the project, and not the code that threw, is to blame. */
function blame(error) {
  if (error instanceof Unavailable) return error.message;
  const cause = error?.cause ?? error;
  if (cause instanceof Deno.errors.NotCapable) {
    return `it needs ${cause.message.match(/Requires (.*?access)/)?.[1] ?? "a permission"}, which the sandbox does not allow`;
  }
  if (!(error instanceof ReferenceError)) return undefined;
  return request.unavailable[error.message.split(" ")[0]] ?? loadFailure;
}

function classesOf(error) {
  const names = [];
  for (let one = Object(error); (one = Object.getPrototypeOf(one)); ) names.push(one.constructor?.name);
  return [...names.filter((name) => name && name !== "Object"), "Error"];
}

async function observe() {
  let result = await evaluate(`(async () => { ${probe.body} })()`);
  if (result?.[Symbol.asyncIterator]) result = (await Array.fromAsync(result)).values();
  const outcome = { kind: "returned", value: encode(result, true), reached: Boolean(call), printed };
  if (call) {
    const after = [...state(call)].map(([place, value]) => [place, value, call.before.get(place) ?? null]);
    outcome.changed = after.filter(([, now, before]) => stringify(now) !== stringify(before));
  }
  if (call && probe.isDirect && !call.breach) {
    const others = spoiled(result);
    const broken = request.post.find((condition) => !holds(condition, call.names, result));
    call.breach = broken && `post: ${broken}`;
    const caught = (condition) => others.reduce((bits, other, at) => bits | (!holds(condition, call.names, other) << at), 0);
    outcome.scores = probe.conditions.map((one) => (holds(one, call.names, result) ? caught(one) : -1));
    Object.assign(outcome, { checked: true, spoiled: others.length });
  }
  outcome.breach = call?.breach;
  try {
    if (probe.expected) outcome.expected = [encode(evaluate(`(${probe.expected}\n)`), true)];
  } catch {
    // The host reports a result that cannot be evaluated.
  }
  return outcome;
}

function failure(error) {
  if (error === INVALID) return { kind: "raised", message: `it breaks ${call.breach}`, reached: false };
  const why = blame(error);
  const isNative = /^(Cannot |Maximum call|Invalid |Reduce of)| is not (a|iterable|defined)/.test(error?.message);
  return {
    kind: why ? "blocked" : "raised",
    exception: classesOf(error),
    message: why ?? String(error).slice(0, 300),
    deliberate: request.throws && !isNative,
    reached: Boolean(call),
  };
}

report({});
const urls = [];
for (const { text, media } of request.modules) {
  const linked = text.replaceAll(/"candor-module-(\d+)"/g, (_, number) => stringify(urls[number]));
  urls.push(URL.createObjectURL(new Blob([linked], { type: media })));
  evaluate = undefined;
  try {
    await import(urls.at(-1));
  } catch (error) {
    loadFailure = `a module failed to load (${blame(error) ?? String(error).replace(/\s+at blob:.*/s, "")})`;
  }
}
const missing = request.free.find((name) => !(name in globalThis));
if (!evaluate || missing) {
  const why = request.unavailable[missing];
  report({ fault: evaluate ? (why ?? `uses the undefined name '${missing}'`) : loadFailure, blocked: !evaluate || Boolean(why) });
  Deno.exit(0);
}
report(null);
// Examples that were carried over from Python still say what they mean.
Object.assign(globalThis, { True: true, False: false, None: null });
for (probe of request.probes) {
  [call, printed] = [undefined, ""];
  report(await observe().catch(failure));
}
Deno.exit(0);
