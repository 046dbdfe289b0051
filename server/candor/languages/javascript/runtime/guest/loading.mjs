// Loads a request's modules, and gives those in CommonJS what they expect.
import { watchWithheld } from "./withheld.mjs";

const { createRequire } = process.getBuiltinModule("module");

export class Unavailable extends Error {}

let request, commonModules, missed;
const withheld = new Set();
/** Classes and enums of other modules, which inputs may name. */
export let offered;

// Node's modules take their named exports when they are first imported, which is after this.
watchWithheld(withheld, (name) => (missed ??= name), [Deno]);

/** The withheld file that was asked for since the last call, if any. */
export function takeMissed() {
  const name = missed;
  missed = undefined;
  return name;
}

function absent(name) {
  const refuse = () => {
    throw new Unavailable(`it needs ${name}, which is out of the sandbox's reach`);
  };
  const standIn = new Proxy(function () {}, { get: () => standIn, apply: refuse, construct: refuse });
  return standIn;
}

export const loaderHooks = {
  offer(names) {
    Object.assign(offered, names);
  },
  commonJs(number, { url, dirname }) {
    const [module, { required, name: own }] = [commonModules[number], request.modules[number]];
    const require = (name) => {
      if (Object.hasOwn(required, name)) return commonModules[required[name]].exports;
      try {
        return process.getBuiltinModule(name) ?? createRequire(url)(name);
      } catch {
        return absent(name);
      }
    };
    return { module, exports: module.exports, require, __dirname: dirname, __filename: `${dirname}/${own}` };
  },
};

/** Gives the last error that a module threw, if any did. */
export async function load(given) {
  [request, offered] = [given, {}];
  commonModules = request.modules.map(() => ({ exports: {} }));
  for (const path of request.withheld ?? []) withheld.add(path);
  if (request.home) Deno.chdir(request.home);
  let failure;
  for (const number of request.order) {
    const { url, isCommonJs } = request.modules[number];
    try {
      const whole = await import(url);
      if (!isCommonJs) commonModules[number].exports = whole;
    } catch (error) {
      failure = { error };
    }
  }
  return failure;
}

/** Why each of the request's packages fails to load by itself. */
export async function brokenPackages() {
  const broken = {};
  for (const url of request.packages.filter((url) => !url.endsWith(".json"))) {
    await import(url).catch((error) => (broken[url] = String(error).split("\n")[0].slice(0, 200)));
  }
  return broken;
}
