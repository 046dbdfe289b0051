/** What the server cannot do through the standard protocol: move the cursor, prompt, show a diff. */
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { LanguageClient, Middleware, Position, Range } from "vscode-languageclient/node";

const TIDYING_LABEL = "Candor: finish the suggestion";
const TRIGGER = "editor.action.inlineSuggest.trigger";
const DIFF_SCHEME = "candor-diff";
const WAIT_MS = 200;
const MOST_WAITS = 15;

interface Place {
  uri: string;
  position: Position;
  /** If set, act only while the cursor is there: the user may have moved on. */
  within?: Range | null;
}

let lastAsked = "";

export const middleware: Middleware = {
  provideInlineCompletionItems(document, position, context, token, next) {
    lastAsked = context.triggerKind === vscode.InlineCompletionTriggerKind.Invoke ? spot(document, position) : "";
    return next(document, position, context, token);
  },
  async executeCommand(command, parameters, next): Promise<unknown> {
    const [details] = parameters as [{ prompt?: string } | undefined];
    if (!details?.prompt) {
      return next(command, parameters);
    }
    // VS Code would make `[text](command:...)` a link.
    const prompt = details.prompt.replaceAll("](", "] (");
    const text = await vscode.window.showInputBox({ prompt, ignoreFocusOut: true });
    return text ? next(command, [{ ...details, text }]) : undefined;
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

export function listen(client: LanguageClient): void {
  client.onNotification("candor/focus", ({ uri, range }: { uri: string; range: Range }) => {
    const editor = vscode.window.activeTextEditor;
    if (shows(editor, uri) && !isWithin(editor, range)) {
      moveCursor(editor, range.end);
    }
  });
  client.onNotification("candor/showSuggestion", showSuggestion);
  client.onNotification("candor/showEvidence", showEvidence);
  client.onNotification("candor/showDiff", showDiff);
}

/** A refusal's reason is in its diagnostic, which may reach the editor after this message. */
async function showEvidence(place: Place): Promise<void> {
  const isMarked = () =>
    vscode.languages
      .getDiagnostics(vscode.Uri.parse(place.uri))
      .some(({ source, range }) => source === "Candor" && range.start.line === place.position.line);
  for (let waits = 0; place.within && waits < MOST_WAITS; waits++) {
    const wasMarked = isMarked();
    await sleep(WAIT_MS);
    if (wasMarked) {
      break;
    }
  }
  await runAt(place, "editor.action.showHover");
}

async function showSuggestion(place: Place & { within: Range }): Promise<void> {
  const position = waitingCursor(place.position) ?? place.position;
  const document = vscode.window.activeTextEditor?.document;
  if (document && lastAsked === spot(document, position)) {
    // VS Code would repeat the empty answer that it got here, unless it has since asked elsewhere.
    await runAt({ ...place, position: place.within.start }, TRIGGER);
  }
  await runAt({ ...place, position }, TRIGGER);
}

function spot({ uri, version }: vscode.TextDocument, { line, character }: Position): string {
  return [uri, version, line, character].join();
}

/** A cursor that waits, indented, on a blank line below `position` is where the body belongs. */
function waitingCursor({ line, character }: Position): Position | undefined {
  const editor = vscode.window.activeTextEditor;
  const cursor = editor?.selection.active;
  if (editor && cursor && cursor.line > line && cursor.character > 0) {
    const between = editor.document.getText(new vscode.Range(line, character, cursor.line, cursor.character));
    return between.trim() ? undefined : cursor;
  }
  return undefined;
}

async function runAt({ uri, position, within }: Place, command: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (shows(editor, uri) && (!within || isWithin(editor, within))) {
    moveCursor(editor, position);
    await vscode.commands.executeCommand(command);
  }
}

async function showDiff(diff: { title: string; before: string; after: string }): Promise<void> {
  const side = (text: string, name: string) => vscode.Uri.from({ scheme: DIFF_SCHEME, path: `/${name}.py`, query: text });
  await vscode.commands.executeCommand("vscode.diff", side(diff.before, "best"), side(diff.after, "other"), diff.title);
}

export function provideDiffs(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(DIFF_SCHEME, {
    provideTextDocumentContent: (uri) => uri.query,
  });
}

function shows(editor: vscode.TextEditor | undefined, uri: string): editor is vscode.TextEditor {
  return editor?.document.uri.toString() === vscode.Uri.parse(uri).toString();
}

/** Blank lines below a function count as part of it. */
function isWithin({ document, selection }: vscode.TextEditor, range: Range): boolean {
  const { start, end } = toRange(range);
  const cursor = selection.end;
  return cursor.isAfterOrEqual(start) && (cursor.isBefore(end) || !document.getText(new vscode.Range(end, cursor)).trim());
}

function moveCursor(editor: vscode.TextEditor, position: Position): void {
  const range = toRange({ start: position, end: position });
  editor.selection = new vscode.Selection(range.start, range.end);
  editor.revealRange(range);
}

function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
