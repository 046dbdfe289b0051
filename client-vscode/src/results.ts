import * as fs from "node:fs";
import { join } from "node:path";

/** Where this window's server keeps its results, so that they outlive a restart. */
export class ResultsFolder {
  readonly path: string;

  /** Also removes those of windows that were killed. */
  constructor(storage: string) {
    const parent = join(storage, "results");
    fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
    for (const name of fs.readdirSync(parent).filter((one) => !isRunning(parseInt(one)))) {
      fs.rmSync(join(parent, name), { recursive: true, force: true });
    }
    this.path = fs.mkdtempSync(join(parent, `${String(process.pid)}-`));
  }

  remove(): void {
    fs.rmSync(this.path, { recursive: true, force: true });
  }
}

function isRunning(id: number): boolean {
  try {
    // The signal 0 only asks whether it exists.
    return process.kill(id, 0);
  } catch {
    return false;
  }
}
