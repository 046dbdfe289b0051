/** Find the `candor` command, or install the wheel that this extension carries. */
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import * as vscode from "vscode";
import which from "which";
import { editorsInterpreter } from "./settings";

const IS_WINDOWS = process.platform === "win32";
const PYTHONS = ["python3", "python", "python3.15"];

/** A stamp names the wheel that it was built from, and is written last. */
async function ownEnvironment(context: vscode.ExtensionContext) {
  const carried = context.asAbsolutePath("dist");
  const name = (await fs.readdir(carried)).find((file) => file.endsWith(".whl")) ?? "";
  const wheel = path.join(carried, name);
  const folder = path.join(context.globalStorageUri.fsPath, "environment");
  const digest = createHash("sha256").update(await fs.readFile(wheel)).digest("hex");
  const command = path.join(folder, IS_WINDOWS ? "Scripts/candor.exe" : "bin/candor");
  const python = path.join(folder, IS_WINDOWS ? "Scripts/python.exe" : "bin/python");
  return { wheel, folder, digest, command, python, stamp: path.join(folder, "wheel.sha256") };
}

export async function findCandor(context: vscode.ExtensionContext): Promise<string | undefined> {
  const setting = vscode.workspace.getConfiguration("candor").get("path", "");
  const found = setting.replace(/^~(?=\/)/, os.homedir()) || (await which("candor", { nothrow: true }));
  if (found) {
    return found;
  }
  const own = await ownEnvironment(context);
  return (await fs.readFile(own.stamp, "utf8").catch(() => "")) === own.digest ? own.command : undefined;
}

/** Whether the server runs from the environment that this extension made. */
export async function isOwnCandor(context: vscode.ExtensionContext): Promise<boolean> {
  return (await findCandor(context)) === (await ownEnvironment(context)).command;
}

/** Afresh and without PyTorch. False if the user cancelled. Throws an error that names the cause. */
export async function installCandor(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<boolean> {
  const own = await ownEnvironment(context);
  const python = await findPython();
  const remove = () => fs.rm(own.folder, { recursive: true, force: true });
  // An earlier one may hold another Python, or libraries that this version cannot use.
  await remove();
  const isDone = await runInstaller(context, log, "Installing Candor", python, ["--without-torch", own.folder, own.wheel]);
  await (isDone ? fs.writeFile(own.stamp, own.digest) : remove());
  return isDone;
}

/** As `installCandor`, but the server goes on running, and a failure leaves it in place. */
export async function installPyTorch(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): Promise<boolean> {
  const own = await ownEnvironment(context);
  return runInstaller(context, log, "Installing PyTorch", own.python, [own.folder, own.wheel]);
}

async function runInstaller(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  title: string,
  python: string,
  parameters: string[],
): Promise<boolean> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const script = context.asAbsolutePath("dist/install.py");
    // In a process group of its own, so that cancelling also stops pip.
    const child = spawn(python, ["-I", script, ...parameters], { detached: !IS_WINDOWS, cwd: os.homedir() });
    cancellation.onCancellationRequested(() => (IS_WINDOWS || !child.pid ? child.kill() : process.kill(-child.pid)));
    let lastLine = "";
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => {
        log.info(line);
        lastLine = line.trim() || lastLine;
        if (/^(==>|Collecting|Installing)/.test(line)) {
          progress.report({ message: line.replace("==> ", "").replace(/ \(from.*|:.*/, "") });
        }
      });
    }
    const status = await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
    if (cancellation.isCancellationRequested) {
      return false;
    }
    if (status !== 0) {
      throw new Error(lastLine);
    }
    return true;
  });
}

async function findPython(): Promise<string> {
  const check = ["-I", "-c", "import sys; sys.exit(sys.version_info < (3, 15))"];
  for (const python of [...PYTHONS, await editorsInterpreter()]) {
    if (python && (await promisify(execFile)(python, check, { cwd: os.homedir() }).catch(() => false))) {
      return python;
    }
  }
  throw new Error("it needs Python 3.15 or later, and none was found on PATH");
}
