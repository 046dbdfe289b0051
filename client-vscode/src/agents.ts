/** Offers `candor mcp` to the editor's agents: one server for each folder of a trusted workspace. */
import * as vscode from "vscode";
import { findCandor } from "./install";
import { API_KEY } from "./server";
import { chosenSettings } from "./settings";

export class AgentTools implements vscode.McpServerDefinitionProvider<vscode.McpStdioServerDefinition>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeMcpServerDefinitions = this.changes.event;
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.subscriptions = vscode.Disposable.from(
      this.changes,
      vscode.lm.registerMcpServerDefinitionProvider("candor", this),
      vscode.workspace.onDidChangeWorkspaceFolders(() => {
        this.refresh();
      }),
    );
  }

  refresh(): void {
    this.changes.fire();
  }

  async provideMcpServerDefinitions(): Promise<vscode.McpStdioServerDefinition[]> {
    const command = await findCandor(this.context);
    if (!command || !vscode.workspace.isTrusted) {
      return [];
    }
    const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
    return Promise.all(
      folders.map(async ({ uri, name }) => {
        const label = folders.length > 1 ? `Candor (${name})` : "Candor";
        const server = new vscode.McpStdioServerDefinition(label, command, ["mcp"], await variables(uri));
        server.cwd = uri;
        return server;
      }),
    );
  }

  /** The key joins only now, since VS Code stores the definitions. */
  async resolveMcpServerDefinition(server: vscode.McpStdioServerDefinition): Promise<vscode.McpStdioServerDefinition> {
    const key = await this.context.secrets.get(API_KEY);
    if (key) {
      server.env = { ...server.env, CANDOR_API_KEY: key };
    }
    return server;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}

async function variables(folder: vscode.Uri): Promise<Record<string, string>> {
  const chosen = await chosenSettings(folder.toString());
  // Only the language server can reach the editor's model.
  if (/^editor:.*\//.test(String(chosen.model))) {
    chosen.model = "none";
  }
  const entries = Object.entries(chosen).filter(([name, value]) => name !== "path" && value !== undefined);
  return Object.fromEntries(entries.map(([name, value]) => [`CANDOR_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`, String(value)]));
}
