// Spells the arguments that a test passes, if they are plain data. None of their code is run.
const { types } = process.getBuiltinModule("util");
const MOST_PARTS = 60;
const [{ stringify }, { getOwnPropertyDescriptors, getPrototypeOf, entries }] = [JSON, Object];

/** Undefined if they cannot be spelled. */
export function spelled(given) {
  let parts = 0;

  function spell(value) {
    if (++parts > MOST_PARTS || types.isProxy(value)) throw parts;
    if (typeof value === "string") return stringify(value);
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function" || typeof value === "symbol") throw parts;
    if (value === null || typeof value !== "object") return String(value);
    if (types.isDate(value)) return `new Date(${stringify(value)})`;
    if (types.isRegExp(value)) return String(value);
    if (types.isSet(value) || types.isMap(value)) return `new ${types.isSet(value) ? "Set" : "Map"}(${spell([...value])})`;
    if (Array.isArray(value)) return `[${Array.from(value, spell).join(", ")}]`;
    // A test's objects may come from another realm, with an `Object` of its own.
    if (getPrototypeOf(getPrototypeOf(value) ?? value)) throw parts;
    const fields = entries(getOwnPropertyDescriptors(value));
    return `{ ${fields.map(([key, field]) => `${stringify(key)}: ${spell(field.get ?? field.value)}`).join(", ")} }`;
  }

  try {
    const all = Array.from(given);
    return all.slice(0, all.findLastIndex((value) => value !== undefined) + 1).map(spell).join(", ");
  } catch {
    return undefined;
  }
}
