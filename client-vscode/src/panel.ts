/** The evidence panel. It runs no script: links and disclosures make it work by keyboard. */
import * as vscode from "vscode";
import type { Command } from "vscode-languageclient/node";
import { run } from "./editor";

export const PANEL_ACTION = "candor.panelAction";

interface Candidate {
  name: string;
  votes: string;
  fault: string;
  code: string;
  cells: { text: string; differs: boolean }[];
}

interface Details {
  actions: Command[];
  behaviour: { call: string; result: string; note: string; correct: Command | null }[];
  unspecified: string;
  uncertainties: { name: string; bar: string; rating: string; reason: string }[];
  postconditions: { expression: string; standing: string }[];
  code: { text: string; isReached: boolean | null }[];
  calls: string[];
  candidates: Candidate[];
  rounds: { name: string; attempts: { step: string; verdict: string; feedback: string; text: string }[] }[];
  footer: string[];
}

export interface Evidence {
  title: string;
  summary: string[];
  details: Details | null;
  opens?: boolean;
  takesFocus?: boolean;
}

class Markup {
  constructor(readonly source: string) {}
}

type Part = Markup | string | false | undefined | Part[];

/** Whatever is put into the template is text, unless it came from another such template. */
function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: strings }, ...parts.map(render)));
}

function render(part: Part): string {
  if (typeof part === "string") {
    return part.replace(/[&<>"']/g, (character) => `&#${String(character.charCodeAt(0))};`);
  }
  return Array.isArray(part) ? part.map(render).join("") : part ? part.source : "";
}

export class Panel implements vscode.Disposable {
  private view: vscode.WebviewPanel | undefined;
  private actions: Command[] = [];

  constructor(private readonly media: vscode.Uri) {}

  show(evidence: Evidence): void {
    if (evidence.opens) {
      const where = { viewColumn: this.view?.viewColumn ?? vscode.ViewColumn.Beside, preserveFocus: !evidence.takesFocus };
      this.view?.reveal(where.viewColumn, where.preserveFocus);
      this.view ??= this.create(where);
    }
    if (this.view) {
      this.view.webview.html = this.page(this.view.webview, evidence).source;
    }
  }

  async act(index: number): Promise<void> {
    const action = this.actions[index];
    if (action) {
      await run(action);
    }
  }

  dispose(): void {
    this.view?.dispose();
  }

  private create(where: { viewColumn: vscode.ViewColumn; preserveFocus: boolean }): vscode.WebviewPanel {
    const options = { enableCommandUris: [PANEL_ACTION], enableFindWidget: true, localResourceRoots: [this.media] };
    const view = vscode.window.createWebviewPanel("candor.evidence", "Candor: evidence", where, options);
    view.onDidDispose(() => (this.view = undefined));
    return view;
  }

  private page(webview: vscode.Webview, { title, summary, details }: Evidence): Markup {
    const style = webview.asWebviewUri(vscode.Uri.joinPath(this.media, "panel.css")).toString();
    this.actions = [];
    return html`<!doctype html>
      <html lang="en">
        <head>
          <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}" />
          <link rel="stylesheet" href="${style}" />
        </head>
        <body>
          <h1>${title}</h1>
          ${summary.map((line) => html`<p>${line}</p>`)} ${details ? this.sections(details) : ""}
        </body>
      </html>`;
  }

  private link(action: Command, look = ""): Markup {
    const query = encodeURIComponent(JSON.stringify([this.actions.push(action) - 1]));
    return html`<a class="${look}" href="command:${PANEL_ACTION}?${query}">${action.title}</a>`;
  }

  private sections(details: Details): Part {
    const { behaviour, unspecified, uncertainties, postconditions } = details;
    const buttons = details.actions.map((action) => html`<p>${this.link(action, "button")}</p>`);
    const rows = behaviour.map(
      ({ call, result, note, correct }) =>
        html`<tr><td><code>${call}</code></td><td><code>${result}</code> <em>${note}</em></td><td class="action">${correct ? this.link(correct) : "your example"}</td></tr>`,
    );
    const axes = uncertainties.map(
      ({ name, bar, rating, reason }) =>
        html`<tr><th scope="row">${name}</th><td class="action"><span aria-hidden="true">${bar}</span> ${rating}</td><td>${reason}</td></tr>`,
    );
    const conditions = postconditions.map(({ expression, standing }) => html`<li><code>${expression}</code> ${standing}</li>`);
    return [
      buttons,
      section("Behaviour", rows, html`<table><tr><th>Call</th><th>Result</th><td></td></tr>${rows}</table>`),
      unspecified && html`<p>${unspecified}</p>`,
      section("Uncertainty", axes, html`<table>${axes}</table>`),
      section("Postconditions", conditions, html`<ul>${conditions}</ul>`),
      section("Coverage", details.code, coverage(details)),
      section("Candidates by inputs", details.candidates, grid(details)),
      section("Attempts", details.rounds, timeline(details)),
      html`<footer>${details.footer.map((line) => html`<p>${line}</p>`)}</footer>`,
    ];
  }
}

function section(heading: string, items: unknown[], content: Markup): Part {
  return items.length > 0 && html`<section aria-label="${heading}"><h2>${heading}</h2>${content}</section>`;
}

function coverage({ code }: Details): Markup {
  const missed = code.filter(({ isReached }) => isReached === false).length;
  const isMeasured = code.some(({ isReached }) => isReached);
  const verdict = missed ? "No input reached the lines marked ✗." : "Every line was run by some input.";
  const lines = code.map(({ text, isReached }) => {
    const [look, mark] = isReached === null ? ["", " "] : isReached ? ["reached", "✓"] : ["missed", "✗"];
    return html`<span class="line ${look}"><span class="mark">${mark}</span> ${text}</span>`;
  });
  return html`<p>${isMeasured ? verdict : "Not measured."}</p><pre tabindex="0">${lines}</pre>`;
}

function grid({ calls, candidates }: Details): Markup {
  const heads = candidates.map(
    ({ name, votes, fault }) => html`<th scope="col">${name}<br /><small>${votes}${fault && ", fails"}</small></th>`,
  );
  const rows = calls.map((call, row) => {
    const cells = candidates.map(({ cells: { [row]: cell } }) =>
      cell?.differs ? html`<td class="differs">≠ <code>${cell.text}</code></td>` : html`<td><code>${cell?.text}</code></td>`,
    );
    return html`<tr><th scope="row"><code>${call}</code></th>${cells}</tr>`;
  });
  const sources = candidates.map(({ name, fault, code }) => disclosure(html`${name}${fault && `: ${fault}`}`, code));
  return html`<p>≠ marks a result that differs from the best candidate's.</p>
    <div class="wide" tabindex="0"><table><tr><td></td>${heads}</tr>${rows}</table></div>
    ${sources}`;
}

function timeline({ rounds }: Details): Markup {
  const items = rounds.map(({ name, attempts }) => {
    const steps = attempts.map(({ step, verdict, feedback, text }) => {
      const summary = html`<b>${step}: ${verdict}</b> ${feedback}`;
      return html`<li class="${verdict === "pass" ? "reached" : "missed"}">${text ? disclosure(summary, text) : summary}</li>`;
    });
    return html`<h3>${name}</h3><ol class="timeline">${steps}</ol>`;
  });
  return html`${items}`;
}

function disclosure(summary: Markup, code: string): Markup {
  return html`<details><summary>${summary}</summary><pre tabindex="0">${code}</pre></details>`;
}
