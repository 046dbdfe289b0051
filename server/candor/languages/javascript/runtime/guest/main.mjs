// For each request, loads one candidate in its module and reports each probe on a line of JSON.
import { moveClock } from "./clock.mjs";
import { hooks, takeCoverage } from "./coverage.mjs";
import { takeAttempts } from "./effects.mjs";
import { Drained, isAsyncIterator, isIterator } from "./iterators.mjs";
import { brokenPackages, load, loaderHooks, offered, takeMissed, Unavailable } from "./loading.mjs";
import { encode, spoiled } from "./values.mjs";

const MOST_PRINTED = 10000;
const INVALID = Symbol("invalid input");
const { parse, stringify } = JSON;
const { setImmediate } = process.getBuiltinModule("timers");
const [write, encoder] = [Deno.stdout.writeSync.bind(Deno.stdout), new TextEncoder()];
const read = Deno.stdin.readSync.bind(Deno.stdin);

function report(message) {
  let rest = encoder.encode(`${stringify(message)}\n`);
  while (rest.length) rest = rest.subarray(write(rest));
}

/** It blocks, so that no timer of the candidate's runs between requests. */
function readRequest() {
  const [buffer, decoder] = [new Uint8Array(1 << 16), new TextDecoder()];
  for (let line = "", size; (size = read(buffer)) !== null; ) {
    line += decoder.decode(buffer.subarray(0, size), { stream: true });
    if (line.endsWith("\n")) return parse(line);
  }
  Deno.exit(0);
}

let request = readRequest();
if (request.clockShift) moveClock(request.clockShift);
let evaluate, probe, call, printed, loadFailure;

/** An expression's value in the module's scope, with the offered names. */
const valueOf = (code) => evaluate(`(({ ${Object.keys(offered)} }) => (${code}\n))`)(offered);

const mentions = (expression, name) => expression.split(/[^\p{ID_Continue}$]+/u).includes(name);

/** Not if it speaks of an iterator whose items could not all be drawn. */
const canCheck = (expression) => !call.unseen.some((name) => mentions(expression, name));

function holds(expression, result) {
  const values = { old: call.old, result, ...call.names, ...call.items };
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

/** The arguments that are iterators of which a condition speaks. */
function spokenOf(names) {
  const conditions = [...request.pre, ...request.post, ...probe.conditions];
  return Object.entries(names).filter(
    ([name, value]) => (isIterator(value) || isAsyncIterator(value)) && conditions.some((one) => mentions(one, name)),
  );
}

function begin(names, receiver, drawnAhead) {
  const old = Object.fromEntries(Object.entries(names).map(([name, value]) => [name, copied(value)]));
  call = { names, receiver, old, items: {}, unseen: [] };
  for (const [name, value] of spokenOf(names)) {
    const drawn = isIterator(value) ? Drained.from(value).putBack(value) : drawnAhead[name];
    if (drawn?.isWhole) [call.items[name], old[name]] = [drawn.items, copied(drawn.items)];
    else call.unseen.push(name);
  }
  call.before = state(call);
  const broken = request.pre.filter(canCheck).find((condition) => !holds(condition));
  call.breach = broken && `pre: ${broken}`;
  // The user's own example goes on: it may be about what happens then.
  if (broken && !probe.inSession) throw INVALID;
}

globalThis.__candor = {
  ...hooks,
  ...loaderHooks,
  keep(inModule) {
    evaluate = inModule;
  },
  unwritten(name) {
    throw new Unavailable(`it calls ${name}, which is not written yet`);
  },
  enter(names, receiver) {
    if (probe && !call) begin(names, receiver, {});
  },
  /** For an async function. Gives a promise only if there is something to wait for. */
  enterAsync(names, receiver) {
    if (!probe || call) return;
    const slow = spokenOf(names).filter(([, value]) => isAsyncIterator(value) && value.next);
    if (!slow.length) return begin(names, receiver, {});
    return (async () => {
      const drawn = {};
      for (const [name, value] of slow) drawn[name] = (await Drained.fromAsync(value)).putBack(value);
      if (!call) begin(names, receiver, drawn);
    })();
  },
};
for (const name of ["log", "info", "warn", "error", "debug"]) {
  console[name] = (...parts) => {
    const line = parts.map((part) => (typeof part === "string" ? part : Deno.inspect(part))).join(" ");
    if (printed?.length < MOST_PRINTED) printed += `${line}\n`;
  };
}
for (const event of ["error", "unhandledrejection"]) addEventListener(event, (one) => one.preventDefault());

const needing = (access) => `it needs ${access}, which the sandbox does not allow`;

/** Why the sandbox or the project, and not the code that threw, is to blame. */
function blame(error) {
  if (error instanceof Unavailable) return error.message;
  const cause = error?.cause ?? error;
  if (cause instanceof Deno.errors.NotCapable) {
    return needing(cause.message.match(/Requires (.*?access)/)?.[1] ?? "a permission");
  }
  if (cause instanceof Deno.errors.PermissionDenied || cause?.code === "EACCES") return needing("read access");
  if (!(error instanceof ReferenceError)) return undefined;
  return request.unavailable[error.message.split(" ")[0]] ?? loadFailure;
}

function classesOf(error) {
  const names = [];
  for (let one = Object(error); (one = Object.getPrototypeOf(one)); ) names.push(one.constructor?.name);
  return [...names.filter((name) => name && name !== "Object"), "Error"];
}

async function observe() {
  let result = await valueOf(`(async () => { ${probe.body} })()`);
  if (isIterator(result)) result = Drained.from(result).orThrow();
  else if (isAsyncIterator(result)) result = (await Drained.fromAsync(result[Symbol.asyncIterator]())).orThrow();
  const outcome = { kind: "returned", value: encode(result, true), reached: Boolean(call), printed };
  if (result instanceof Drained) {
    if (!result.isWhole) call?.unseen.push("result");
    result = result.items;
  }
  if (call) {
    const after = [...state(call)].map(([place, value]) => [place, value, call.before.get(place) ?? null]);
    outcome.changed = after.filter(([, now, before]) => stringify(now) !== stringify(before));
  }
  if (call && probe.isDirect && !call.breach) {
    const others = spoiled(result);
    const broken = request.post.filter(canCheck).find((condition) => !holds(condition, result));
    call.breach = broken && `post: ${broken}`;
    const caught = (condition) => others.reduce((bits, other, at) => bits | (!holds(condition, other) << at), 0);
    outcome.scores = probe.conditions.map((one) => (!canCheck(one) ? 0 : holds(one, result) ? caught(one) : -1));
    Object.assign(outcome, { checked: request.pre.every(canCheck) ? request.post.filter(canCheck) : [], spoiled: others.length });
  }
  outcome.breach = call?.breach;
  try {
    if (probe.expected) outcome.expected = [encode(valueOf(probe.expected), true)];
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

/** A refusal that the code caught, or did not wait for, blocks it all the same. */
async function withEffects(outcome) {
  await new Promise((resolve) => setImmediate(resolve));
  const attempts = takeAttempts();
  const missed = takeMissed();
  if (!attempts.length) {
    return missed ? { kind: "blocked", message: needing(`to read ${missed}`), reached: Boolean(call) } : outcome;
  }
  return {
    kind: "blocked",
    message: needing(`to ${attempts[0].effect[1]}`),
    effects: attempts.map(({ effect }) => effect),
    reached: Boolean(call),
  };
}

async function serve() {
  probe = loadFailure = undefined;
  report({});
  evaluate = undefined;
  const failed = await load(request);
  if (failed) {
    const broken = await brokenPackages();
    const isCircular = request.mayStartElsewhere && /before initialization/.test(failed.error?.message);
    if (isCircular || Object.keys(broken).length) {
      report({ fault: "a module failed to load", blocked: true, broken, isCircular });
      Deno.exit(0);
    }
    const said = String(failed.error).replace(/\s+at file:.*/s, "").replaceAll(/file:\S*\/\.candor-[\w.-]+/g, "of the project");
    loadFailure = `a module failed to load (${blame(failed.error) ?? said})`;
  }
  const missing = request.free.find((name) => !(name in globalThis));
  if (!evaluate || missing) {
    const why = request.unavailable[missing];
    report({ fault: evaluate ? (why ?? `uses the undefined name '${missing}'`) : loadFailure, blocked: !evaluate || Boolean(why) });
    Deno.exit(0);
  }
  report(null);
  // What the modules tried as they loaded is not the function's doing.
  await withEffects();
  // Examples that were carried over from Python still say what they mean.
  Object.assign(globalThis, { True: true, False: false, None: null });
  for (probe of request.probes) {
    [call, printed] = [undefined, ""];
    takeCoverage(request.marks);
    const outcome = await withEffects(await observe().catch(failure));
    report({ ...outcome, ...takeCoverage(request.marks) });
  }
}

const globals = new Set(Object.keys(globalThis));
for (; ; request = readRequest()) {
  await serve();
  for (const name of Object.keys(globalThis)) if (!globals.has(name)) delete globalThis[name];
}
