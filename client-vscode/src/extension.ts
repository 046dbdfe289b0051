import * as vscode from "vscode";
import { AgentTools } from "./agents";
import { applyDiff, provideDiffs } from "./diffs";
import { Panel, PANEL_ACTION } from "./panel";
import { Server } from "./server";
import { Setup } from "./setup";
import { StatusBar } from "./status";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Candor", { log: true });
  const status = new StatusBar();
  const panel = new Panel(vscode.Uri.joinPath(context.extensionUri, "media"));
  const running = new Server(context, log, status, panel, {
    askForKey: () => setup.askForKey(),
    chooseModel: (model) => setup.chooseModel(model),
    offerPyTorch: () => setup.offerPyTorch(),
  });
  const setup: Setup = new Setup(context, log, running);
  const agentTools = new AgentTools(context);
  server = running;

  const atCursor = (command: string) => async () => {
    const editor = vscode.window.activeTextEditor;
    if (editor && (await setup.ensureServer())) {
      const { line, character } = editor.selection.end;
      await vscode.commands.executeCommand(command, { uri: editor.document.uri.toString(), position: { line, character } });
    }
  };
  const commands: Record<string, () => unknown> = {
    generateHere: atCursor("candor.generate"),
    evidenceHere: atCursor("candor.showEvidence"),
    reviewChanges: async () => {
      const uri = vscode.window.activeTextEditor?.document.uri.toString();
      if (uri && (await setup.ensureServer())) {
        await vscode.commands.executeCommand("candor.review", { uri });
      }
    },
    cancelAll: () => running.isRunning && vscode.commands.executeCommand("candor.cancel", {}),
    setUp: () => setup.run(),
    openSample: () => setup.openSample(),
    setApiKey: () => setup.askForKey(),
    restart: () => running.restart(),
    showLog: () => {
      log.show();
    },
    menu: () => status.showMenu(),
  };
  context.subscriptions.push(
    log,
    status,
    panel,
    agentTools,
    running.onDidRestart(() => {
      agentTools.refresh();
    }),
    provideDiffs(),
    vscode.commands.registerCommand("candor.applyDiff", applyDiff),
    vscode.commands.registerCommand(PANEL_ACTION, (index: number) => panel.act(index)),
    vscode.window.onDidChangeTextEditorSelection((change) => running.cursorMoved(change)),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`candor.${name}`, run)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => running.restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("candor.path")) {
        await running.restart();
      } else if (change.affectsConfiguration("candor")) {
        agentTools.refresh();
        await running.settingsChanged();
      }
    }),
  );
  void running.restart().then(() => setup.offerOnce());
}

export async function deactivate(): Promise<void> {
  await server?.close();
}
