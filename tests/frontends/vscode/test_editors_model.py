"""A provider that the test registers gives VS Code a model, which Candor then draws from."""

import re
import sys

import pytest
from playwright.sync_api import expect
from workbench import CODE_SERVER, extension, open_workbench

from harness import DOUBLE, define, eventually
from mock_endpoint import ENDLESS, MockEndpoint, error

pytestmark = pytest.mark.skipif(not CODE_SERVER, reason="set CANDOR_TEST_CODE_SERVER")

# It passes each prompt to a mock endpoint, where the test can see it. Like Copilot, it has the
# editor ask for consent.
PROVIDER = """
const vscode = require("vscode");
const { createInterface } = require("node:readline");
const { Readable } = require("node:stream");
exports.activate = () => vscode.lm.registerLanguageModelChatProvider("acme", {
  provideLanguageModelChatInformation: () => [{
    id: "org/large", name: "Acme Large", family: "large", version: "1", capabilities: {},
    maxInputTokens: 8000, maxOutputTokens: 2000, requiresAuthorization: true,
  }],
  provideTokenCount: async () => 1,
  async provideLanguageModelChatResponse(model, [message], options, progress, token) {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    const messages = [{ content: message.content[0].value }];
    const body = JSON.stringify({ messages, ...options.modelOptions });
    const url = `${process.env.ACME_URL}/chat/completions`;
    const response = await fetch(url, { method: "POST", body, signal: abort.signal });
    if (!response.ok) {
      throw vscode.LanguageModelError.Blocked((await response.json()).error.message);
    }
    for await (const line of createInterface(Readable.fromWeb(response.body))) {
      const text = line.startsWith("data: {") && JSON.parse(line.slice(6)).choices[0].delta.content;
      if (text) progress.report(new vscode.LanguageModelTextPart(text));
    }
  },
});
"""
MANIFEST = {
    "activationEvents": ["onLanguageModelChatProvider:acme"],
    "enabledApiProposals": ["chatProvider"],
    "contributes": {"languageModelChatProviders": [{"vendor": "acme", "displayName": "Acme"}]},
}
REPLIES = {
    "count_words": define("count_words(text)", "return len(text.split())")[0],
    "double": define("double(n)", "return 2 * n")[0],
    "slow": ENDLESS,
}
ENDLESS_PIECE = '"text":"x"'


def reply(message):
    return REPLIES[message.split("`")[1]] if "Write the body" in message else "1. Do it."


def respond(request):
    return error(429, "None left this month.") if "costly" in request.message else None


def recorded_server(heard):
    """A command that runs the server, and keeps what the extension sends to it."""
    command = heard.with_name("server.sh")
    command.write_text(f'#!/bin/sh\ntee "{heard}" | "{sys.executable}" -m candor "$@"\n')
    command.chmod(0o700)
    return str(command)


def open_replies(heard):
    text = heard.read_text()
    return set(re.findall(r'"reply":"(.*?)"', text)) - set(re.findall(r'"id":"(.*?)"', text))


def test_choice_consent_quota_and_cancelling(tmp_path):
    provider = extension(tmp_path, "acme", PROVIDER, **MANIFEST)
    settings = {"candor.path": recorded_server(heard := tmp_path / "heard")}
    with (
        MockEndpoint(reply, respond=respond) as acme,
        open_workbench(tmp_path, settings, True, [provider], {"ACME_URL": acme.url}) as code,
    ):
        consent = code.page.locator(".monaco-dialog-box", has_text="Candor sends the function")
        code.command("Candor: Set Up")
        code.pick("The editor's model")
        code.pick("Acme Large")
        consent.get_by_role("button", name="Cancel").click()
        expect(code.notice("needs your consent")).to_be_visible()
        assert acme.requests == []

        code.lens("Generate").click()
        consent.get_by_role("button", name="Allow").click()
        expect(code.lens("Candor: suggested")).to_be_visible()
        assert all(request.body["temperature"] > 0 for request in acme.requests)

        code.open("costly.py", DOUBLE.replace("double", "costly"))
        code.lens("Generate").click()
        expect(code.notice("quota")).to_contain_text("None left this month")

        code.open("slow.py", DOUBLE.replace("double", "slow"))
        code.lens("Generate").click()
        eventually(lambda: ENDLESS_PIECE in heard.read_text() and open_replies(heard))
        code.lens("Cancel").click()
        # VS Code tells the provider only from 1.127, so this stops at what the extension does.
        eventually(lambda: not open_replies(heard))

        code.open(
            "double.py", "DB_PASS = 'canary'\n\n\n" + DOUBLE.replace("Twice", "DB_PASS: twice")
        )
        code.lens("Generate").click()
        expect(code.ghost).to_be_visible()
        code.page.keyboard.press("Tab")
        code.saved("double.py", lambda text: text.endswith("    return 2 * n\n"))
        assert "DB_PASS =" in "".join(acme.messages)
        assert "canary" not in "".join(acme.messages)
