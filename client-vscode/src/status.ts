import * as vscode from "vscode";
import type { Command } from "vscode-languageclient/node";
import { run, withoutLinks } from "./editor";

interface News {
  state: string;
  text: string;
  detail?: string;
  guarantee?: string;
}

export interface Status extends News {
  model?: string;
  /** What there is to say of each document, which is shown only while it is the active one. */
  documents?: Record<string, News | undefined>;
  /** A request that has waited long for another machine. */
  stalled?: { text: string; cancel: Command } | null;
}

const ICONS: Record<string, string | undefined> = {
  missing: "cloud-download",
  starting: "loading~spin",
  stopped: "debug-disconnect",
  failed: "error",
  working: "loading~spin",
  suggest: "pass",
  ask: "question",
  abstain: "circle-slash",
  unverified: "unverified",
};

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("candor", vscode.StatusBarAlignment.Right);
  private readonly changes = new vscode.EventEmitter<Status>();
  private readonly following = vscode.window.onDidChangeActiveTextEditor(() => {
    this.draw();
  });
  private status: Status = { state: "starting", text: "starting" };
  private isNoticeShown = false;

  constructor() {
    this.item.name = "Candor";
    this.draw();
    this.item.show();
  }

  show(status: Status): void {
    this.status = status;
    this.draw();
    this.changes.fire(status);
    if (status.stalled && !this.isNoticeShown) {
      void this.showNotice();
    }
  }

  async showMenu(): Promise<void> {
    const entries = [
      this.status.state === "working"
        ? { label: "Cancel", command: "candor.cancelAll" }
        : { label: "Generate the function at the cursor", command: "candor.generateHere" },
      { label: "Show the evidence on the function at the cursor", command: "candor.evidenceHere" },
      { label: "Review the changes in this file", command: "candor.reviewChanges" },
      { label: "Choose a model", command: "candor.setUp" },
      { label: "Set the API key", command: "candor.setApiKey" },
      { label: "Show the log", command: "candor.showLog" },
      { label: "Restart the server", command: "candor.restart" },
    ];
    const entry = await vscode.window.showQuickPick(entries, { title: "Candor" });
    if (entry) {
      await vscode.commands.executeCommand(entry.command);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.item, this.changes, this.following).dispose();
  }

  private draw(): void {
    const uri = vscode.window.activeTextEditor?.document.uri.toString() ?? "";
    const { state, text, detail, guarantee } = this.status.documents?.[uri] ?? this.status;
    const model = this.status.model || vscode.workspace.getConfiguration("candor").get("model", "auto");
    this.item.text = `$(${ICONS[state] ?? "beaker"}) Candor: ${text.replaceAll("$(", "\\$(")}`;
    this.item.tooltip = [detail, `Model: ${model}`, guarantee && `Guarantee: ${guarantee}`].filter(Boolean).join("\n");
    this.item.command = state === "missing" ? "candor.setUp" : "candor.menu";
  }

  /** It stays for as long as any request is stalled. */
  private async showNotice(): Promise<void> {
    this.isNoticeShown = true;
    const options = { location: vscode.ProgressLocation.Notification, title: "Candor", cancellable: true };
    await vscode.window.withProgress(options, async (progress, cancellation) => {
      cancellation.onCancellationRequested(() => this.status.stalled && run(this.status.stalled.cancel));
      const { promise, resolve } = Promise.withResolvers<undefined>();
      const update = ({ stalled }: Status) => {
        if (stalled && !cancellation.isCancellationRequested) {
          progress.report({ message: withoutLinks(stalled.text) });
        } else {
          resolve(undefined);
        }
      };
      const listening = this.changes.event(update);
      update(this.status);
      await promise;
      listening.dispose();
    });
    this.isNoticeShown = false;
  }
}
