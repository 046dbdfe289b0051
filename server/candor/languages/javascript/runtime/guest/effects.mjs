// Notes each attempt to write, delete, start or connect, even if the code catches the refusal.
const MOST_NOTED = 8;
const BY_ACCESS = { write: ["write", "write"], run: ["process", "start"], net: ["network", "connect to"] };

let noted = new Map();

function note(access, target, verb = BY_ACCESS[access][1]) {
  target = String(target).slice(0, 200);
  const detail = `${verb} ${access === "net" ? target : `'${target}'`}`;
  const key = `${access} ${target}`;
  if (noted.size < MOST_NOTED && !noted.has(key)) noted.set(key, { access, effect: [verb === "delete" ? verb : BY_ACCESS[access][0], detail] });
}

/** Those since the last call. */
export function takeAttempts() {
  const attempts = [...noted.values()];
  noted = new Map();
  return attempts;
}

function watch(owner, names, onCall) {
  for (const name of names.flatMap((name) => [name, `${name}Sync`]).filter((name) => owner[name])) {
    const apply = (target, receiver, given) => (onCall(...given), Reflect.apply(target, receiver, given));
    owner[name] = new Proxy(owner[name], { apply });
  }
}

// Every refusal is built by this class, whichever interface was called.
class Refusal extends Error {
  constructor(message, ...rest) {
    super(message, ...rest);
    const [, access, target] = /^Requires (write|run|net) access(?: to "?(.*?)"?)?, run again/s.exec(message) ?? [];
    if (access) note(access, target ?? "?");
  }
}
Object.setPrototypeOf(Deno.errors.NotCapable, Refusal);

// These are refused for something else first, such as reading, or their refusal does not say "delete".
// Node's modules take their named exports when they are first imported, which is after this.
const [fs, processes] = ["fs", "child_process"].map((name) => process.getBuiltinModule(name));
for (const files of [Deno, fs, fs.promises]) {
  watch(files, ["remove", "rm", "rmdir", "unlink"], (path) => note("write", path, "delete"));
  watch(files, ["rename", "copyFile", "cp", "link", "symlink"], (_, path) => note("write", path));
  watch(files, ["create", "createWriteStream", "truncate"], (path) => note("write", path));
  watch(files, ["open"], (path, mode) => {
    if (typeof mode === "string" ? /[wa+]/.test(mode) : mode?.write || mode?.append) note("write", path);
  });
}
watch(processes, ["exec", "execFile", "spawn", "fork"], (command) => note("run", command));
