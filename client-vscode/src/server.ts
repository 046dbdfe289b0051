import * as os from "node:os";
import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import { listen, middleware } from "./editor";
import { findCandor } from "./install";
import { lendModels } from "./models";
import { chosenSettings } from "./settings";
import type { Status, StatusBar } from "./status";

export const API_KEY = "apiKey";
const LANGUAGES = ["python", "javascript", "javascriptreact", "typescript", "typescriptreact"];

/** What the server may need of the user before it can use a local model. */
interface Consent {
  chooseModel(model: string): Promise<boolean>;
  offerPyTorch(): Promise<boolean>;
}

/** The language server's process. The client library restarts it after a crash. */
export class Server {
  private client: LanguageClient | undefined;
  private queue: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly status: StatusBar,
    private readonly consent: Consent,
  ) {}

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
        this.status.show({ state: "failed", detail: "The server did not start. Check the setting candor.path." });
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

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(String(error));
    });
  }

  private async start(): Promise<void> {
    const command = await findCandor(this.context);
    if (!command) {
      this.status.show({ state: "missing" });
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
        initializationOptions: { extensions: true, trusted: vscode.workspace.isTrusted },
        middleware: {
          ...middleware,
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
    client.onRequest<boolean, never>("candor/chooseModel", ({ model }: { model: string }) => this.consent.chooseModel(model));
    client.onRequest<boolean, never>("candor/installPyTorch", () => this.consent.offerPyTorch());
    client.onDidChangeState(({ newState }) => {
      const states = { [State.Running]: "idle", [State.Starting]: "starting" } as Record<State, string | undefined>;
      this.status.show({ state: states[newState] ?? "stopped" });
    });
    await client.start();
  }
}
