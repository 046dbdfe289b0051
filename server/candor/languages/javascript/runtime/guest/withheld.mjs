// Notes attempts to read what the project has and its copy lacks, even if the code catches the error.
const [fs, path, url] = ["fs", "path", "url"].map((name) => process.getBuiltinModule(name));
const READERS = ["readFile", "readTextFile", "readdir", "readDir", "open", "createReadStream", "exists", "access", "stat"];

/** `onRead` hears the name of a file or folder in the set `withheld`. `others` are further file interfaces. */
export function watchWithheld(withheld, onRead, others = []) {
  const { existsSync } = fs;

  function check(file) {
    if (!withheld.size) return;
    if (typeof file !== "string" && !file?.href?.startsWith("file:")) return;
    const whole = path.resolve(file.href ? url.fileURLToPath(file.href) : file);
    for (let at = whole; at !== path.dirname(at); at = path.dirname(at)) {
      // What the code has made by itself is there to be read.
      if (withheld.has(at) && !existsSync(at)) return onRead(path.basename(at));
    }
  }

  for (const files of [fs, fs.promises, ...others]) {
    for (const name of READERS.flatMap((name) => [name, `${name}Sync`]).filter((name) => files[name])) {
      const apply = (target, receiver, given) => (check(given[0]), Reflect.apply(target, receiver, given));
      files[name] = new Proxy(files[name], { apply });
    }
  }
}
