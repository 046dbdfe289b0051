// Notes which marks in a candidate's body ran, and what it compared.
const MOST_COMPARED = 12;
const MOST_FOR_A_SITE = 3;

let ran = new Set();
let compared = [];
const lefts = [];
const [apply, dateValue] = [Reflect.apply, Date.prototype.getTime];

const quantity = (value) => (value instanceof Date ? apply(dateValue, value, []) / 86400000 : value);

export const hooks = {
  ran(mark) {
    ran.add(mark);
  },
  left(site, value) {
    return (lefts[site] = value);
  },
  right(site, value) {
    if (compared.length < MOST_COMPARED) {
      const sides = [quantity(lefts[site]), quantity(value)];
      const isNew = compared.filter(([other]) => other === site).length < MOST_FOR_A_SITE;
      if (isNew && sides.every(Number.isFinite)) compared.push([site, ...sides]);
    }
    return value;
  },
};

/** Since the last call. `marks` holds the lines of each. */
export function takeCoverage(marks) {
  const taken = { branches: [...ran], lines: [...ran].flatMap((mark) => marks[mark] ?? []), compared };
  [ran, compared] = [new Set(), []];
  return taken;
}
