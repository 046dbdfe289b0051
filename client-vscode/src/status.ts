import * as vscode from "vscode";

export interface Status {
  state: string;
  model?: string;
  detail?: string;
  guarantee?: string;
}

const LOOKS: Record<string, [icon: string, words: string] | undefined> = {
  missing: ["cloud-download", "set up"],
  starting: ["loading~spin", "starting"],
  stopped: ["debug-disconnect", "stopped"],
  failed: ["error", "failed"],
  idle: ["beaker", "ready"],
  working: ["loading~spin", "working"],
  suggest: ["pass", "suggested"],
  ask: ["question", "has a question"],
  abstain: ["circle-slash", "abstained"],
  unverified: ["unverified", "unverified"],
};

// Their detail is in the tooltip; the editor shows progress beside us already.
const WORDY = new Set(["failed", "working"]);

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("candor", vscode.StatusBarAlignment.Right);
  private state = "starting";

  constructor() {
    this.item.name = "Candor";
    this.show({ state: this.state });
    this.item.show();
  }

  show({ state, model, detail, guarantee = "none" }: Status): void {
    const [icon, words] = LOOKS[state] ?? ["beaker", state];
    const chosen = model || vscode.workspace.getConfiguration("candor").get("model", "auto");
    const parts = state === "idle" ? [chosen.split("/").pop()] : [!WORDY.has(state) && detail?.replaceAll("$(", "\\$(")];
    this.state = state;
    this.item.text = [`$(${icon}) Candor: ${words}`, ...parts].filter(Boolean).join(" · ");
    this.item.tooltip = [detail, `Model: ${chosen}`, `Guarantee: ${guarantee}`].filter(Boolean).join("\n");
    this.item.command = state === "missing" ? "candor.setUp" : "candor.menu";
  }

  async showMenu(): Promise<void> {
    const entries = [
      this.state === "working"
        ? { label: "Cancel", command: "candor.cancelAll" }
        : { label: "Generate the function at the cursor", command: "candor.generateHere" },
      { label: "Choose a model", command: "candor.setUp" },
      { label: "Show the log", command: "candor.showLog" },
      { label: "Restart the server", command: "candor.restart" },
    ];
    const entry = await vscode.window.showQuickPick(entries, { title: "Candor" });
    if (entry) {
      await vscode.commands.executeCommand(entry.command);
    }
  }

  dispose(): void {
    this.item.dispose();
  }
}
