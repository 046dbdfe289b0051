/** A proposed change beside the code that it would replace, with a button that applies it. */
import * as vscode from "vscode";
import type { Command } from "vscode-languageclient/node";
import { run } from "./editor";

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
  const sides = [side("before", before), side("after", after, JSON.stringify(apply))];
  // It may arrive while the user types elsewhere, so it takes neither their tab nor their keys.
  const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
  await vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
}

export async function applyDiff(side?: vscode.Uri): Promise<void> {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const tabs = side ? all.flatMap((group) => group.tabs) : [activeTabGroup.activeTab];
  for (const tab of tabs) {
    const after = tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : undefined;
    if (tab && after?.scheme === SCHEME && (!side || side.toString() === after.toString())) {
      await vscode.window.tabGroups.close(tab);
      await run(JSON.parse(after.fragment) as Command);
      return;
    }
  }
}

export function provideDiffs(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => uri.query,
  });
}
