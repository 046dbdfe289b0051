/** The editor's own language models. Only text passes through here. */
import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

const JUSTIFICATION = "Candor sends the function that you ask for, and code around it, to draw candidates.";

interface Question {
  reply: string;
  model: string;
  prompt: string;
  temperature: number | null;
}

interface Fault {
  code: string;
  message: string;
}

export function nameOf({ vendor, id }: vscode.LanguageModelChat): string {
  return `${vendor}/${id}`;
}

export function lendModels(client: LanguageClient): void {
  client.onRequest<Fault | null, never>("candor/askModel", async (question: Question, token: vscode.CancellationToken) => {
    try {
      for await (const text of await ask(question, token)) {
        if (token.isCancellationRequested) {
          break;
        }
        await client.sendNotification("candor/modelText", { reply: question.reply, text });
      }
      return null;
    } catch (error) {
      return faultOf(error);
    }
  });
}

async function ask({ model, prompt, temperature }: Question, token: vscode.CancellationToken) {
  const [vendor] = model.split("/");
  const found = (await vscode.lm.selectChatModels({ vendor })).find((one) => nameOf(one) === model);
  if (!found) {
    throw vscode.LanguageModelError.NotFound("the editor does not list it");
  }
  const options = { justification: JUSTIFICATION, modelOptions: temperature === null ? {} : { temperature } };
  return (await found.sendRequest([vscode.LanguageModelChatMessage.User(prompt)], options, token)).text;
}

/** Providers tell their errors apart by code, or else by name. */
function faultOf(error: unknown): Fault {
  const { code, name = "", message = String(error) } = Object(error) as Partial<vscode.LanguageModelError>;
  return { code: code && code !== "Unknown" ? code : name, message };
}
