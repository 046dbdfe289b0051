import * as os from "node:os";
import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import { showDiff } from "./diffs";
import { askFor, listen, middleware, reveal } from "./editor";
import { findCandor } from "./install";
import { lendModels } from "./models";
import type { Evidence, Panel } from "./panel";
import { ResultsFolder } from "./results";
import { chosenSettings } from "./settings";
import type { Status, StatusBar } from "./status";

export const API_KEY = "apiKey";
const LANGUAGES = ["python", "javascript", "javascriptreact", "typescript", "typescriptreact"];

// The hover's links. Neither changes anything until the user has typed an answer.
const HOVER_COMMANDS = ["candor.answer", "candor.showEvidence"];

/** What the server may need of the user before it can use a model. */
interface Consent {
  askForKey(): Promise<void>;
  chooseModel(model: string): Promise<boolean>;
  offerPyTorch(): Promise<boolean>;
}

/** The language server's process. The client library restarts it after a crash. */
export class Server {
  private client: LanguageClient | undefined;
  private queue: Promise<void> = Promise.resolve();
  private readonly results: ResultsFolder;
  private readonly restarts = new vscode.EventEmitter<void>();
  /** The command, the key or the workspace's trust may have changed. */
  readonly onDidRestart = this.restarts.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly status: StatusBar,
    private readonly panel: Panel,
    private readonly consent: Consent,
  ) {
    this.results = new ResultsFolder(context.globalStorageUri.fsPath);
  }

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  /** Restarts queue up, so that two never overlap. */
  restart(): Promise<void> {
    this.queue = this.queue
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: unknown) => {
        this.log.error(String(error));
        this.status.show({ state: "failed", text: "did not start", detail: "The server did not start. Check the setting candor.path." });
      });
    return this.queue;
  }

  /** The server asks for the values when it needs them. */
  async settingsChanged(): Promise<void> {
    if (this.isRunning) {
      await this.client?.sendNotification("workspace/didChangeConfiguration", { settings: {} });
    }
  }

  settled(): Promise<void> {
    return this.queue;
  }

  /** The server starts on a stub before it is asked. */
  async cursorMoved({ textEditor: { document, selection } }: vscode.TextEditorSelectionChangeEvent): Promise<void> {
    if (this.isRunning && LANGUAGES.includes(document.languageId)) {
      const { line, character } = selection.active;
      await this.client?.sendNotification("candor/cursor", { uri: document.uri.toString(), position: { line, character } });
    }
  }

  async close(): Promise<void> {
    // The window may not wait for the server to end.
    this.results.remove();
    await this.stop();
  }

  /** A command's prompt may stay open for longer than its document, or the server, lasts. */
  private async execute(command: string, details: { uri?: string; prompt?: string }): Promise<unknown> {
    const { prompt, ...rest } = details;
    const text = prompt && (await askFor(prompt));
    if (prompt && !text) {
      return undefined;
    }
    await this.settled();
    if (details.uri && !["candor.cancel", "candor.accepted"].includes(command)) {
      await reveal(details.uri);
    }
    const parameters = { command, arguments: [{ ...rest, ...(text ? { text } : {}) }] };
    return this.client?.sendRequest("workspace/executeCommand", parameters).catch((error: unknown) => {
      // A crash has a message of its own.
      this.log.warn(String(error));
    });
  }

  private async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(String(error));
    });
  }

  private async start(): Promise<void> {
    this.restarts.fire();
    const command = await findCandor(this.context);
    if (!command) {
      this.status.show({ state: "missing", text: "set up" });
      return;
    }
    this.log.info(`Starting ${command}`);
    const key = await this.context.secrets.get(API_KEY);
    // Started outside the workspace, whose files must not steer it.
    const options = { cwd: os.homedir(), env: { ...process.env, ...(key ? { CANDOR_API_KEY: key } : {}) } };
    const client = new LanguageClient(
      "candor",
      "Candor",
      { command, args: ["serve"], options },
      {
        documentSelector: LANGUAGES.map((language) => ({ language })),
        outputChannel: this.log,
        initializationOptions: { extensions: true, trusted: vscode.workspace.isTrusted, keepIn: this.results.path },
        markdown: { isTrusted: { enabledCommands: HOVER_COMMANDS } },
        middleware: {
          ...middleware,
          executeCommand: (name, [details = {}]) => this.execute(name, details as object),
          workspace: {
            ...middleware.workspace,
            configuration: ({ items }) => Promise.all(items.map((item) => chosenSettings(item.scopeUri))),
          },
        },
      },
    );
    this.client = client;
    listen(client);
    lendModels(client);
    client.onNotification("candor/status", (status: Status) => {
      this.status.show(status);
    });
    client.onNotification("candor/showDiff", showDiff);
    client.onNotification("candor/evidence", (evidence: Evidence) => {
      this.panel.show(evidence);
    });
    client.onNotification("candor/setApiKey", () => this.consent.askForKey());
    client.onRequest<boolean, never>("candor/chooseModel", ({ model }: { model: string }) => this.consent.chooseModel(model));
    client.onRequest<boolean, never>("candor/installPyTorch", () => this.consent.offerPyTorch());
    let hasCrashed = false;
    client.onDidChangeState(({ oldState, newState }) => {
      const state = newState === State.Running ? "idle" : newState === State.Starting ? "starting" : "stopped";
      this.status.show({ state, text: state === "idle" ? "ready" : state });
      if (newState === State.Running && hasCrashed) {
        void this.tellOfCrash();
      }
      hasCrashed ||= oldState === State.Running && this.client === client;
    });
    await client.start();
  }

  private async tellOfCrash(): Promise<void> {
    const message =
      "Candor's server stopped, and has been restarted. Your answers and results are kept; " +
      "if a request was under way, ask again.";
    if (await vscode.window.showWarningMessage(message, "Show Log")) {
      this.log.show();
    }
  }
}
