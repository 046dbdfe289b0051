// Live values as tagged JSON: a scalar, or `[tag, label, children]`.
import { Drained } from "./iterators.mjs";

const MOST_NODES = 20000;
const DEEPEST = 30;

const text = (label) => ["text", label, []];
const byText = (a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);

/** Objects are compared by their fields. An iterator is drawn from only if it may `consume`. */
export function encode(whole, consume) {
  let nodes = 0;
  const open = new Set();

  function visit(value, depth) {
    if (value === undefined) return null;
    if (typeof value === "string" || Number.isFinite(value)) return value;
    if (typeof value === "bigint") return text(`${value}n`);
    if (typeof value === "function" || typeof value === "symbol") return ["opaque", typeof value, []];
    if (value === null || typeof value !== "object" || value instanceof RegExp) return text(String(value));
    if (value instanceof Date) return text(`new Date(${JSON.stringify(value)})`);
    if (open.has(value) || depth > DEEPEST || ++nodes > MOST_NODES) return ["opaque", "...", []];
    open.add(value);
    const all = (items) => {
      nodes += items.length ?? items.size;
      if (nodes > 50 * MOST_NODES) throw new RangeError("the result is too large to compare");
      return Array.from(items, (item) => visit(item, depth + 1));
    };
    try {
      if (Array.isArray(value) || ArrayBuffer.isView(value)) return ["list", "", all(value)];
      if (value instanceof Set) return ["set", "", all(value).sort(byText)];
      if (value instanceof Map) return ["parts", "Map", all(value).sort(byText)];
      if (value instanceof Error) return text(`new ${value.name}(${JSON.stringify(value.message)})`);
      if (value instanceof Iterator && !consume) return ["opaque", "iterator", []];
      if (value instanceof Iterator || value instanceof Drained) {
        const { items, returned } = value instanceof Drained ? value : Drained.from(value).orThrow();
        if (returned === undefined) return ["iterator", "", all(items)];
        return ["generator", "", [["list", "", all(items)], visit(returned, depth + 1)]];
      }
      const keys = Object.keys(value).sort();
      if (!keys.length && ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
        return ["opaque", value.constructor?.name ?? "object", []];
      }
      return ["map", "", keys.map((key) => ["pair", "", [key, visit(value[key], depth + 1)]])];
    } finally {
      open.delete(value);
    }
  }
  return visit(whole, 0);
}

/** Wrong results of the right type, so that a mere type check rejects none. */
export function spoiled(value) {
  let others = [];
  if (typeof value === "boolean") others = [!value];
  if (typeof value === "number") others = [value + 1, value - 1, 0, -value - 1, value * 2, value * 10 + 100];
  if (typeof value === "string") others = ["", value.slice(1), `${value}x`, ` ${value}`, [...value].reverse().join("")];
  if (Array.isArray(value)) {
    const ends = value.length ? spoiled(value.at(-1)).slice(0, 2) : [];
    others = [[], value.slice(1), value.slice(0, -1), [...value, ...value.slice(0, 1)], value.toReversed()];
    others.push(...ends.map((end) => value.with(-1, end)));
  }
  const own = JSON.stringify(encode(value));
  return others.filter((other) => JSON.stringify(encode(other)) !== own);
}
