import * as vscode from "vscode";

interface PythonApi {
  environments: { getActiveEnvironmentPath(resource?: vscode.Uri): { path: string } };
}

/** Only what the user has set, so that defaults here do not hide `[tool.candor]` or `CANDOR_*`. */
export async function chosenSettings(scope: string | undefined): Promise<Record<string, unknown>> {
  const resource = scope ? vscode.Uri.parse(scope) : undefined;
  const configuration = vscode.workspace.getConfiguration("candor", resource);
  const chosen: Record<string, unknown> = {};
  for (const key of Object.keys(configuration)) {
    const layers = configuration.inspect(key);
    if ((layers?.workspaceFolderValue ?? layers?.workspaceValue ?? layers?.globalValue) !== undefined) {
      chosen[key] = configuration.get(key);
    }
  }
  chosen.interpreter ||= await editorsInterpreter(resource);
  return chosen;
}

export async function editorsInterpreter(resource?: vscode.Uri): Promise<string | undefined> {
  const python = vscode.extensions.getExtension<PythonApi | undefined>("ms-python.python");
  if (!python || !vscode.workspace.isTrusted) {
    return undefined;
  }
  const path = (await python.activate())?.environments.getActiveEnvironmentPath(resource).path;
  // The bare name is that extension's way of saying that nothing is chosen.
  return path === "python" ? undefined : path;
}
