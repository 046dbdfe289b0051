// Draws the items of iterators, so that a result can be compared and a contract can see them.
const MOST_DRAWN = 200;

export const isIterator = (value) => value instanceof Iterator;
export const isAsyncIterator = (value) => Boolean(value?.[Symbol.asyncIterator]);

/** What an iterator gave: `steps` ends with the one that is done, unless it threw or went on too long. */
export class Drained {
  steps = [];
  failure;

  static from(iterator) {
    const drawn = new Drained();
    try {
      while (drawn.wantsMore) drawn.steps.push({ ...iterator.next() });
    } catch (error) {
      drawn.failure = { error };
    }
    return drawn;
  }

  static async fromAsync(iterator) {
    const drawn = new Drained();
    try {
      while (drawn.wantsMore) drawn.steps.push({ ...(await iterator.next()) });
    } catch (error) {
      drawn.failure = { error };
    }
    return drawn;
  }

  get isWhole() {
    return Boolean(this.steps.at(-1)?.done);
  }

  get wantsMore() {
    return !this.isWhole && this.steps.length <= MOST_DRAWN;
  }

  get items() {
    return this.steps.filter((step) => !step.done).slice(0, MOST_DRAWN).map((step) => step.value);
  }

  get returned() {
    return this.isWhole ? this.steps.at(-1).value : undefined;
  }

  orThrow() {
    if (this.failure) throw this.failure.error;
    return this;
  }

  /** Makes the iterator give these steps again, and then go on. */
  putBack(iterator) {
    const { next, return: close } = iterator;
    let [steps, failure] = [[...this.steps], this.failure];
    const again = (...given) => {
      if (steps.length) return steps.shift();
      if (!failure) return next.apply(iterator, given);
      const { error } = failure;
      failure = undefined;
      throw error;
    };
    const define = (name, value) => Object.defineProperty(iterator, name, { value, configurable: true });
    define("next", isIterator(iterator) ? again : async (...given) => again(...given));
    if (close) define("return", (...given) => (([steps, failure] = [[]]), close.apply(iterator, given)));
    return this;
  }
}
