/** The first run: install, choose a model, try a sample. */
import * as fs from "node:fs/promises";
import * as vscode from "vscode";
import { findCandor, installCandor, installPyTorch, isOwnCandor } from "./install";
import { nameOf } from "./models";
import { API_KEY, type Server } from "./server";

const OFFERED = "offeredInstall";
const AUTO_DOWNLOAD = "SmolLM3 (6.2 GB) if 5.1 GB of memory is free, else SmolLM2 (3.4 GB; needs 3.1 GB)";

type Kind = "local" | "endpoint" | "editor";

export class Setup {
  private agreedToDownload: string | undefined;
  private addingPyTorch: Promise<boolean> | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly server: Server,
  ) {}

  async offerOnce(): Promise<void> {
    const version = (this.context.extension.packageJSON as { version: string }).version;
    if (this.context.globalState.get(OFFERED) !== version && !(await findCandor(this.context))) {
      await this.context.globalState.update(OFFERED, version);
      await this.run();
    }
  }

  async run(): Promise<void> {
    this.agreedToDownload = undefined;
    if ((await this.ensureServer()) && (await this.chooseModel(this.modelOf("local") || "auto"))) {
      await this.openSample();
    }
  }

  async ensureServer(): Promise<boolean> {
    await this.server.settled();
    const wasRunning = this.server.isRunning;
    if (!wasRunning && ((await findCandor(this.context)) || (await this.offerInstall()))) {
      await this.server.restart();
    }
    return this.server.isRunning;
  }

  /** Whether there is now an endpoint or a model of the editor's, or consent to download `model`. */
  async chooseModel(model: string): Promise<boolean> {
    if (this.agreedToDownload === model) {
      return true;
    }
    const editors = {
      label: "The editor's model",
      detail: "One that GitHub Copilot or another extension provides. Prompts go to its provider, and count against your quota.",
    };
    const endpoint = {
      label: "My own endpoint",
      detail: "Ollama, llama.cpp, vLLM, LM Studio, OpenAI. Prompts go to that server.",
    };
    const local = {
      label: "A local model",
      description: "Your code stays here",
      detail: `Downloads ${model === "auto" ? AUTO_DOWNLOAD : model}.`,
    };
    const options = { title: "Which model should Candor use?", ignoreFocusOut: true };
    const choice = await vscode.window.showQuickPick([editors, endpoint, local], options);
    if (choice === editors) {
      return this.askForEditorsModel();
    }
    if (choice === local) {
      this.agreedToDownload = model;
      await this.save({ endpoint: undefined, model: model === "auto" ? undefined : model });
    }
    return choice === local || (choice === endpoint && (await this.askForEndpoint()));
  }

  /** Requests that come to it together share one offer, and one run of pip. */
  offerPyTorch(): Promise<boolean> {
    const offer = "A local model needs PyTorch. Add it to Candor's environment? It takes about 1 GB, or 6 GB with CUDA.";
    this.addingPyTorch ??= isOwnCandor(this.context)
      .then((isOwn) => isOwn && this.offer(offer, "PyTorch", installPyTorch))
      .finally(() => (this.addingPyTorch = undefined));
    return this.addingPyTorch;
  }

  async askForKey(): Promise<void> {
    const prompt = "The endpoint's API key, kept in the editor's secret store. Leave it empty for none.";
    const key = await vscode.window.showInputBox({ prompt, password: true, ignoreFocusOut: true });
    const secrets = this.context.secrets;
    if (key !== undefined && key !== ((await secrets.get(API_KEY)) ?? "")) {
      await (key ? secrets.store(API_KEY, key) : secrets.delete(API_KEY));
      await this.server.restart();
    }
  }

  async openSample(): Promise<void> {
    const page = await fs.readFile(this.context.asAbsolutePath("media/ask.md"), "utf8");
    // The very code that the walkthrough shows, with the cursor waiting in its body.
    const content = `${/```python\n(.*?)```/s.exec(page)?.[1] ?? ""}    `;
    const document = await vscode.workspace.openTextDocument({ language: "python", content });
    const end = document.positionAt(content.length);
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(end, end) });
    await vscode.commands.executeCommand("candor.generateHere");
  }

  private async askForEditorsModel(): Promise<boolean> {
    const models = (await vscode.lm.selectChatModels()).map((one) => ({ label: one.name, description: nameOf(one) }));
    if (!models.length) {
      void vscode.window.showWarningMessage(
        "The editor has no language model. Sign in to GitHub Copilot or add another provider, then run Candor: Set Up again.",
      );
      return false;
    }
    const choice = await vscode.window.showQuickPick(models, { title: "Which of the editor's models?", ignoreFocusOut: true });
    if (choice) {
      await this.save({ model: `editor:${choice.description}`, endpoint: undefined });
    }
    return Boolean(choice);
  }

  private async askForEndpoint(): Promise<boolean> {
    const endpoint = await vscode.window.showInputBox({
      prompt: "The server's base URL",
      value: vscode.workspace.getConfiguration("candor").get<string>("endpoint") || "http://localhost:11434/v1",
      validateInput: (text) => (/^https?:\/\/\S+$/.test(text) ? undefined : "Give a URL that starts with http:// or https://"),
      ignoreFocusOut: true,
    });
    const prompt = "The model's name on that server. Leave it empty to let Candor choose.";
    const model = endpoint && (await vscode.window.showInputBox({ prompt, value: this.modelOf("endpoint"), ignoreFocusOut: true }));
    if (!endpoint || model === undefined) {
      return false;
    }
    await this.save({ endpoint, model: model || undefined });
    await this.askForKey();
    return true;
  }

  /** The model that is set for that kind of provider, or was when the user last left it. */
  private modelOf(kind: Kind): string {
    const now = chosen();
    return now.kind === kind ? now.model : this.context.globalState.get(`model.${kind}`, "");
  }

  private async save(values: Record<string, string | undefined>): Promise<void> {
    const { kind, model } = chosen();
    await this.context.globalState.update(`model.${kind}`, model);
    for (const [key, value] of Object.entries(values)) {
      await vscode.workspace.getConfiguration("candor").update(key, value, vscode.ConfigurationTarget.Global);
    }
  }

  private offerInstall(): Promise<boolean> {
    const offer = "Candor needs its language server. Install it into an environment of its own? It takes about 0.7 GB.";
    return this.offer(offer, "Candor", installCandor);
  }

  private async offer(offer: string, name: string, install: typeof installCandor): Promise<boolean> {
    if ((await vscode.window.showInformationMessage(offer, "Install", "Not now")) !== "Install") {
      return false;
    }
    try {
      return await install(this.context, this.log);
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      void vscode.window.showErrorMessage(`${name} could not be installed: ${cause}`, "Show Log").then((button) => {
        if (button) {
          this.log.show();
        }
      });
      return false;
    }
  }
}

function chosen(): { kind: Kind; model: string } {
  const configuration = vscode.workspace.getConfiguration("candor");
  const model = configuration.get<string>("model", "auto");
  const kind = /^editor:.*\//.test(model) ? "editor" : configuration.get("endpoint") ? "endpoint" : "local";
  return { kind, model: ["auto", "none"].includes(model) ? "" : model };
}
