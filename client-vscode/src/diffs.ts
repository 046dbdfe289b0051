/** A proposed change beside the code that it would replace, with a button that applies it. */
import * as vscode from "vscode";
import type { Command } from "vscode-languageclient/node";
import { run, withoutLinks } from "./editor";

const SCHEME = "candor-diff";

export interface Diff {
  title: string;
  before: string;
  after: string;
  apply: Command;
}

/** Each side's address holds its text, and the right one's also what Apply does. */
export async function showDiff({ title, before, after, apply }: Diff): Promise<void> {
  const [{ uri }] = apply.arguments as [{ uri: string }];
  const source = vscode.workspace.textDocuments.find((one) => one.uri.toString() === vscode.Uri.parse(uri).toString());
  const suffix = source?.languageId.startsWith("type") ? "ts" : source?.languageId.startsWith("java") ? "js" : "py";
  const side = (name: string, query: string, fragment = "") =>
    vscode.Uri.from({ scheme: SCHEME, path: `/${name}.${suffix}`, query, fragment });
  const sides = [side("before", before), side("after", after, JSON.stringify(apply))] as const;
  // It may arrive while the user types elsewhere, so it takes neither their tab nor their keys.
  const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
  await vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
  // The title bar's button shows only once the diff has the focus.
  if (await vscode.window.showInformationMessage(withoutLinks(`Candor: ${title}`), "Apply")) {
    await close(sides[1]);
    await run(apply);
  }
}

export async function applyDiff(): Promise<void> {
  const after = rightSide(vscode.window.tabGroups.activeTabGroup.activeTab);
  if (after) {
    await close(after);
    await run(JSON.parse(after.fragment) as Command);
  }
}

function rightSide(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  return tab?.input instanceof vscode.TabInputTextDiff && tab.input.modified.scheme === SCHEME ? tab.input.modified : undefined;
}

async function close(after: vscode.Uri): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  await vscode.window.tabGroups.close(tabs.filter((tab) => rightSide(tab)?.toString() === after.toString()));
}

export function provideDiffs(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => uri.query,
  });
}
