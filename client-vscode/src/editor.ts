/** What the server cannot do through the standard protocol: place the cursor, prompt, save. */
import * as vscode from "vscode";
import type { Command, LanguageClient, Middleware, Position, Range } from "vscode-languageclient/node";

const TIDYING_LABEL = "Candor: finish the suggestion";

/** Act only while the cursor is `within`: the user may have moved on. */
interface Place {
  uri: string;
  within: Range;
}

let ownTriggers = 0;

export const middleware: Middleware = {
  provideInlineCompletionItems(document, position, context, token, next) {
    // Showing a result that is ready must never start another request.
    const triggerKind = ownTriggers ? vscode.InlineCompletionTriggerKind.Automatic : context.triggerKind;
    return next(document, position, { ...context, triggerKind }, token);
  },
  workspace: {
    /** Joins the tidying to the acceptance before it, so that one undo takes back both. */
    async handleApplyEdit(params, next) {
      const change = params.edit.documentChanges?.[0];
      const editor = vscode.window.activeTextEditor;
      if (params.label !== TIDYING_LABEL || !change || !("edits" in change) || !shows(editor, change.textDocument.uri)) {
        return next(params, new vscode.CancellationTokenSource().token);
      }
      const applied =
        editor.document.version === change.textDocument.version &&
        (await editor.edit(
          (builder) => {
            for (const edit of change.edits) {
              if ("newText" in edit) {
                builder.replace(toRange(edit.range), edit.newText);
              }
            }
          },
          { undoStopBefore: false, undoStopAfter: true },
        ));
      return { applied };
    },
  },
};

/** What the user types for a command that has a `prompt`. */
export function askFor(prompt: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({ prompt: withoutLinks(prompt), ignoreFocusOut: true });
}

/** VS Code would make `[text](command:...)` a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** The server knows only open documents, and this one's tab may have been replaced. */
export async function reveal(uri: string): Promise<void> {
  if (shows(vscode.window.activeTextEditor, uri)) {
    // A link in the hover leaves the keyboard nowhere.
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
  } else {
    const viewColumn = vscode.window.visibleTextEditors.find((one) => shows(one, uri))?.viewColumn ?? vscode.ViewColumn.One;
    await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn });
  }
}

export async function run({ command, arguments: parameters = [] }: Command): Promise<void> {
  await vscode.commands.executeCommand(command, ...(parameters as unknown[]));
}

export function listen(client: LanguageClient): void {
  client.onNotification("candor/focus", focus);
  client.onNotification("candor/showSuggestion", showSuggestion);
  client.onNotification("candor/showEvidence", async (place: Place) => {
    if (hasCursor(place)) {
      await vscode.commands.executeCommand("editor.action.showHover", { focus: "noAutoFocus" });
    }
  });
  client.onRequest<null, never>("candor/save", async ({ uris }: { uris: string[] }) => {
    await Promise.all(uris.map(async (uri) => vscode.workspace.save(vscode.Uri.parse(uri))));
    return null;
  });
}

/** The only place where the cursor is moved. The server asks for it only in answer to a command. */
function focus({ uri, position }: { uri: string; position: Position }): void {
  const editor = vscode.window.activeTextEditor;
  if (shows(editor, uri)) {
    const wanted = toRange({ start: position, end: position });
    const cursor = editor.selection.active;
    // A cursor that waits, indented, on a blank line below is where the body belongs.
    const isWaiting = cursor.line > position.line && cursor.character > 0 && isBlank(editor, wanted.end, cursor);
    if (!isWaiting) {
      editor.selection = new vscode.Selection(wanted.start, wanted.end);
      editor.revealRange(wanted);
    }
  }
}

async function showSuggestion(place: Place): Promise<void> {
  if (hasCursor(place)) {
    // VS Code would repeat the empty answer that it got here, unless there is a new provider to ask.
    const newcomer = vscode.languages.registerInlineCompletionItemProvider("*", { provideInlineCompletionItems: () => [] });
    ownTriggers++;
    try {
      await vscode.commands.executeCommand("editor.action.inlineSuggest.trigger");
    } finally {
      ownTriggers--;
      newcomer.dispose();
    }
  }
}

function shows(editor: vscode.TextEditor | undefined, uri: string): editor is vscode.TextEditor {
  return editor?.document.uri.toString() === vscode.Uri.parse(uri).toString();
}

/** An indented blank line below a function counts as part of it. */
function hasCursor({ uri, within }: Place): boolean {
  const editor = vscode.window.activeTextEditor;
  if (!shows(editor, uri)) {
    return false;
  }
  const range = toRange(within);
  const cursor = editor.selection.active;
  return range.contains(cursor) || (cursor.isAfter(range.end) && cursor.character > 0 && isBlank(editor, range.end, cursor));
}

function isBlank({ document }: vscode.TextEditor, start: vscode.Position, end: vscode.Position): boolean {
  return !document.getText(new vscode.Range(start, end)).trim();
}

function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
