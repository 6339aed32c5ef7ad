"""Real JupyterLab on loopback, worked in through Chromium."""

import contextlib
import json
import os
import subprocess
import sys
import time

from playwright.sync_api import Error

# Nothing may be fetched from outside, and nothing is saved unless the student says so.
_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]
_SETTINGS = {
    "docmanager-extension/plugin": {"autosave": False, "renameUntitledFileOnSave": False},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
_PANEL = "jupyterapp.shell.currentWidget"
_CELL = f"{_PANEL}.content.activeCell"


@contextlib.contextmanager
def jupyter_lab(root, home):
    """Serve the folder `root`, and yield the address with its token."""
    for name, settings in _SETTINGS.items():
        path = home / f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    places = {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")}
    places |= {"IPYTHONDIR": str(home / "ipython")}
    command = [sys.executable, "-m", "jupyterlab", *_OPTIONS]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, cwd=root, env=os.environ | places, stdout=log, stderr=log) as server,
    ):
        try:
            while not (found := list(home.glob("runtime/jpserver-*-open.html"))):
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.1)
            about = json.loads(found[0].with_name(found[0].name.replace("-open.html", ".json")).read_text())
            yield f"{about['url']}lab?token={about['token']}"
        finally:
            server.terminate()


class Notebook:
    """The notebook that is open in a tab. Cells are found by a piece of their text."""

    def __init__(self, tab, address, name):
        self.tab = tab
        tab.set_default_timeout(300_000)
        tab.goto(address)
        tab.wait_for_function("window.jupyterapp")
        tab.evaluate("jupyterapp.restored.then(() => 0)")
        self.open(name)

    def open(self, name):
        self.command("docmanager:open", path=name)
        self.tab.wait_for_function(f"{_PANEL}?.context?.path == {name!r} && {_PANEL}.context.isReady")
        self.tab.wait_for_function(f"{_PANEL}.sessionContext.kernelDisplayStatus == 'idle'")

    def command(self, name, **arguments):
        self.tab.evaluate("([n, a]) => jupyterapp.commands.execute(n, a).then(() => 0)", [name, arguments])

    def go_to(self, text):
        found = self.tab.evaluate(
            f"""text => {{
                const notebook = {_PANEL}.content;
                const at = notebook.widgets.findIndex(cell => cell.model.sharedModel.source.includes(text));
                notebook.deselectAll();
                notebook.activeCellIndex = at;
                return notebook.scrollToItem(at, "start").then(() => at);
            }}""",
            text,
        )
        assert found >= 0, text
        return self

    def write(self, source):
        self.tab.evaluate(f"source => {_CELL}.model.sharedModel.setSource(source)", source)
        return self

    def add(self, source):
        self.command("notebook:insert-cell-below")
        return self.write(source)

    def delete(self):
        self.command("notebook:delete-cell")

    def run(self):
        """Run the cell, and return all that it shows."""
        self.command("notebook:run-cell")
        outputs = self.tab.evaluate(f"{_CELL}.model.outputs.toJSON()")
        return "".join(
            "".join(part.get("text") or part.get("data", {}).get("text/plain") or part.get("ename", ""))
            for part in outputs
        )

    def save(self):
        self.tab.evaluate(f"{_PANEL}.context.save()")

    def rename(self, name):
        self.tab.evaluate(f"name => {_PANEL}.context.rename(name)", name)

    def check(self, name):
        return self.go_to(f'kit.check("{name}")').run()

    def close(self):
        with contextlib.suppress(Error):
            self.tab.evaluate(f"{_PANEL}.sessionContext.shutdown()")
        self.tab.close()
