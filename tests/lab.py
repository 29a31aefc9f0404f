"""nbs/explore.ipynb in a real JupyterLab, in headless Chromium. As a program: `make pictures`."""

import base64
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOK = ROOT / "nbs" / "explore.ipynb"
PANELS = ("paragraph", "types", "sentence", "errors", "compare", "bags")
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def server(folder, notebook):
    """The address of a JupyterLab that serves a copy of the notebook, with settings of its own."""
    shutil.copy(notebook, folder)
    for name, values in SETTINGS.items():
        path = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    homes = {"JUPYTER_RUNTIME_DIR": "runtime", "JUPYTER_CONFIG_DIR": "config"}
    homes |= {"JUPYTERLAB_SETTINGS_DIR": "settings", "JUPYTERLAB_WORKSPACES_DIR": "workspaces"}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [
        "--expose-app-in-browser",
        "--LabApp.extension_manager=readonly",
        "--log-level=ERROR",
    ]
    environment = os.environ | {name: str(folder / home) for name, home in homes.items()}
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        try:
            for _ in range(600):
                if list(folder.glob("runtime/jpserver-*-open.html")):
                    break
                time.sleep(0.1)
            [found] = (json.loads(p.read_text()) for p in folder.glob("runtime/jpserver-*.json"))
            yield f"{found['url']}lab/tree/{notebook.name}?token={found['token']}"
        finally:
            process.terminate()


class Lab:
    """The open notebook. `errors` has what the page's scripts threw."""

    def __init__(self, page):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def command(self, name, **arguments):
        script = "([name, given]) => { window.jupyterapp.commands.execute(name, given) }"
        self.page.evaluate(script, [name, arguments])

    def run_all(self, outputs=PANELS):
        self.page.get_by_text("| Idle").wait_for(timeout=120_000)
        self.command("application:toggle-left-area")
        self.command("notebook:run-all-cells")
        last = self.page.locator(".fgtyping-live").nth(len(outputs) - 1)
        failure = self.page.locator("[data-mime-type='application/vnd.jupyter.error']")
        last.or_(failure).first.wait_for(timeout=400_000)
        assert not failure.count(), failure.first.inner_text()

    def panel(self, name):
        return self.page.locator(".fgtyping-live").nth(PANELS.index(name))

    def theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        expect(self.page.locator("body")).to_have_attribute(
            "data-jp-theme-name", f"JupyterLab {name}"
        )
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def picture(self, name):
        self.panel(name).evaluate("panel => panel.scrollIntoView({block: 'center'})")
        return self.panel(name).screenshot()


@contextmanager
def open_lab(notebook=NOTEBOOK):
    expect.set_options(timeout=60_000)
    with (
        TemporaryDirectory() as folder,
        server(Path(folder), notebook) as address,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE) as browser,
    ):
        lab = Lab(browser.new_page(viewport={"width": 1280, "height": 1000}))
        lab.page.goto(address)
        lab.folder = Path(folder)
        lab.page.get_by_role("heading", name=notebook.stem, exact=False).first.wait_for(
            timeout=120_000
        )
        yield lab


def store_pictures():
    """Make each panel's picture its cell's only output, and one of them the docs' figure."""
    with open_lab() as lab:
        lab.run_all()
        pictures = {name: lab.picture(name) for name in PANELS}
    notebook = json.loads(NOTEBOOK.read_text(encoding="utf-8"))
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "code"):
        cell.update(outputs=[], execution_count=None)
        if picture := pictures.get(cell["source"][-1].removeprefix("explorer.").removesuffix("()")):
            data = {"image/png": base64.b64encode(picture).decode()}
            cell["outputs"] = [{"data": data, "metadata": {}, "output_type": "display_data"}]
    text = json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)
    NOTEBOOK.write_text(text + "\n", encoding="utf-8")
    (ROOT / "docs" / "paragraph.png").write_bytes(pictures["paragraph"])


if __name__ == "__main__":
    store_pictures()
