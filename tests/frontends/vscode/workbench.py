"""The packaged extension in code-server, driven through Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import expect, sync_playwright

from harness import eventually, is_alive

CODE_SERVER = os.environ.get("CANDOR_TEST_CODE_SERVER")
VSIX = Path(__file__).parents[3] / "dist" / "candor.vsix"
SETTINGS = {
    "candor.path": str(Path(sys.executable).with_name("candor")),
    "candor.interpreter": sys.executable,
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
    "workbench.editor.enablePreview": True,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
}
QUIET = ["--disable-background-networking", "--disable-quic", "--disable-component-update"]
QUIET += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def extension(folder: Path, name, source, **manifest):
    """Packs a test's own extension."""
    manifest |= {"name": name, "publisher": "test", "version": "1.0.0", "main": "main.js"}
    manifest |= {"engines": {"vscode": "^1.110.0"}}
    with zipfile.ZipFile(folder / f"{name}.vsix", "w") as vsix:
        vsix.writestr("extension/package.json", json.dumps(manifest))
        vsix.writestr("extension/main.js", source)
    return folder / f"{name}.vsix"


def write_settings(home: Path, settings):
    # A remote window, as this is, takes settings of the machine's scope from its own file.
    for scope in ("User", "Machine"):
        (home / "data" / scope).mkdir(parents=True, exist_ok=True)
        (home / "data" / scope / "settings.json").write_text(json.dumps(SETTINGS | settings))


@contextmanager
def open_workbench(home: Path, settings, trusted=True, extensions=(), environment=None):
    folder = home / "project"
    folder.mkdir(parents=True, exist_ok=True)
    write_settings(home, settings)
    variables = os.environ | {"XDG_CONFIG_HOME": str(home), "EXTENSIONS_GALLERY": "{}"}
    variables |= environment or {}
    # It needs the Node.js that was installed beside it.
    variables["PATH"] = f"{Path(CODE_SERVER).parent}{os.pathsep}{variables['PATH']}"
    command = [
        CODE_SERVER,
        "--user-data-dir",
        home / "data",
        "--extensions-dir",
        home / "installed",
    ]
    installing = [part for vsix in (VSIX, *extensions) for part in ("--install-extension", vsix)]
    subprocess.run([*command, *installing], env=variables, check=True, capture_output=True)
    command += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry"]
    command += ["--disable-update-check", *["--disable-workspace-trust"] * trusted]
    log = home / "code-server.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, env=variables, stdout=output, start_new_session=True)
    try:
        url = eventually(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text()))[0]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET
            )
            page = browser.new_page(viewport={"width": 1100, "height": 680})
            page.set_default_timeout(60_000)
            expect.set_options(timeout=60_000)
            page.goto(f"{url}/?folder={folder}")
            page.wait_for_selector(".explorer-folders-view")
            try:
                yield Workbench(page, folder, server)
            finally:
                page.screenshot(path=home / "last.png")
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


class Workbench:
    def __init__(self, page, folder, server):
        self.page, self.folder, self.server = page, folder, server
        self.status = page.locator(".statusbar-item", has_text="Candor:").first
        self.ghost = page.locator(".ghost-text-decoration, .ghost-text").first
        self.hover = page.locator(".monaco-hover:visible", has_text="Candor").first
        self.cursor = page.locator('[id="status.editor.selection"]')
        self.panel = page.frame_locator("iframe.webview").frame_locator("#active-frame")

    def open(self, name, text=None):
        """In a preview tab, which the next one replaces unless the file is edited."""
        if text is not None:
            (self.folder / name).write_bytes(text.encode())
        self.page.keyboard.press("Escape")
        self.page.locator(".explorer-item", has=self.page.get_by_text(name, exact=True)).click()
        expect(self.page.locator(".editor-group-container.active .tab.active")).to_contain_text(
            name
        )
        expect(self.status).not_to_contain_text("starting")

        def keeps_focus():
            self.page.mouse.click(800, 550)
            self.page.wait_for_timeout(600)
            return self.page.locator(".editor-instance .monaco-editor.focused").count()

        # The explorer may take the focus back, and an editor without it asks for no lenses.
        eventually(keeps_focus)
        self.page.keyboard.press("Control+Home")

    def command(self, title):
        def is_listed():
            self.page.keyboard.press("Escape")
            self.page.keyboard.press("F1")
            self.page.locator(".quick-input-box input").fill(f">{title}")
            self.page.wait_for_timeout(500)
            return self.page.locator(".quick-input-list", has_text=title).count()

        # An extension's commands are listed only some time after the window opens.
        eventually(is_listed)
        self.pick(title)

    def pick(self, words):
        self.page.locator(".quick-input-list .monaco-list-row", has_text=words).first.click()

    def answer(self, prompt, text):
        expect(self.page.locator(".quick-input-message")).to_contain_text(prompt)
        self.page.locator(".quick-input-box input").fill(text)
        self.page.keyboard.press("Enter")

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def servers(self):
        ours = psutil.Process(self.server.pid).children(recursive=True)
        return [process for process in ours if is_alive(process) and "serve" in process.cmdline()]

    def notice(self, words):
        return self.page.locator(".notification-toast", has_text=words).first

    def lens(self, words):
        return self.page.locator(".codelens-decoration a", has_text=words).first

    def point_at(self, word):
        self.page.mouse.move(600, 600)
        self.page.locator(".view-line span span", has_text=re.compile(f"^{word}$")).first.hover()

    def quick_fix(self, words):
        self.page.keyboard.press("Control+Period")
        row = self.page.locator(".action-widget .monaco-list-row", has_text=words).first
        # The menu ignores clicks until the pointer has moved over it.
        row.hover(force=True)
        self.page.mouse.move(row.bounding_box()["x"] + 30, row.bounding_box()["y"] + 8, steps=3)
        row.click()

    def saved(self, name, expected):
        """Ghost text is out of order in the page, so the saved file is what we trust."""

        def matches():
            self.page.keyboard.press("Control+s")
            self.page.wait_for_timeout(200)
            return expected((self.folder / name).read_bytes().decode())

        return eventually(matches, seconds=10)
