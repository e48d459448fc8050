"""A real JupyterLab or Notebook 7 on loopback, driven through Chromium."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]  # Or it would emulate one.
# For the export menu, the server would read every installed package many times for each page.
LIST_PLUGINS_ONCE = """
import functools, importlib.metadata
importlib.metadata.entry_points = functools.cache(importlib.metadata.entry_points)
"""
# Disposing of a document asks no question.
CLEAR = """() => {
    if (!window.jupyterapp || document.querySelector('.jp-Dialog')) return false;
    jupyterapp.shell.collapseRight();
    for (const widget of [...jupyterapp.shell.widgets('main')]) widget.dispose();
    return true;
}"""
OPEN_ALONE = """async path => {
    await jupyterapp.serviceManager.kernelspecs.refreshSpecs();
    const panel = await jupyterapp.commands.execute('docmanager:open', {path});
    await panel.revealed;
    for (const other of [...jupyterapp.shell.widgets('main')]) if (other !== panel) other.dispose();
    jupyterapp.shell.activateById(panel.id);
}"""
RUN_IN_KERNEL = """async code => {
    const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
    const request = {code: '', silent: true, user_expressions: {value: code}};
    return (await kernel.requestExecute(request).done).content.user_expressions.value;
}"""
ADD_CELL = """source => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.model.sharedModel.addCell({cell_type: 'code', source, metadata: {trusted: true}});
    notebook.deselectAll();
    notebook.activeCellIndex = notebook.widgets.length - 1;
}"""
TIME_UNTIL_ROW = """name => {
    const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
    let replied;
    // The cell's last message is sent before the hooks that follow it, so they count too.
    kernel.iopubMessage.connect((_, m) => {
        if (m.header.msg_type === 'stream') replied ??= performance.now();
    });
    const sidebar = document.getElementById('arraymem-sidebar');
    window.delay = new Promise(resolve => new MutationObserver(() => {
        if (sidebar.querySelector(`[data-root="${name}"]`)) resolve(performance.now() - replied);
    }).observe(sidebar, {childList: true, subtree: true}));
}"""

# The longest gap between timers that follow each other is the longest task, with its painting.
TIME_OPENING = """row => new Promise(resolve => {
    const start = performance.now();
    let [last, longest, shown] = [start, 0, null];
    const tick = () => {
        const now = performance.now();
        [last, longest] = [now, Math.max(longest, now - last)];
        shown ??= row.querySelector('[data-part]') && now;
        if (shown && now > shown + 500) resolve([shown - start, longest]);
        else setTimeout(tick);
    };
    row.querySelector('button').click();
    setTimeout(tick);
})"""


@dataclass
class Server:
    app: str
    url: str
    token: str
    directory: Path
    process: subprocess.Popen | None = None

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def call(self, path, method="GET"):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/{path}", headers=headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def end_kernels(self):
        for document in self.call("sessions"):
            self.call(f"sessions/{document['id']}", "DELETE")

    def add_kernel(self, name, argv, language="python"):
        folder = self.directory / ".data" / "kernels" / name
        folder.mkdir(parents=True, exist_ok=True)
        spec = {"argv": argv, "display_name": name, "language": language}
        (folder / "kernel.json").write_text(json.dumps(spec))


def kernel_after(code):
    """The command line of a Python kernel that runs `code` before it starts."""
    launch = "from ipykernel.kernelapp import launch_new_instance as run; run()"
    return [
        sys.executable,
        "-c",
        f"import os, sys, time\n{code}\n{launch}",
        "-f",
        "{connection_file}",
    ]


@contextmanager
def running(app, disabled=None):
    """`app` is "lab" or "notebook"; `disabled` names a front-end extension to leave out."""
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        server = Server(app, f"http://127.0.0.1:{port}", secrets.token_hex(8), Path(home))
        folders = {
            "JUPYTER_CONFIG_DIR": ".config",
            "JUPYTER_DATA_DIR": ".data",
            "IPYTHONDIR": ".ip",
        }
        settings = server.directory / ".config/lab/user-settings/@jupyterlab/apputils-extension"
        settings.mkdir(parents=True)
        quiet = {"fetchNews": "false", "checkForUpdates": False}
        (settings / "notification.jupyterlab-settings").write_text(json.dumps(quiet))
        (labconfig := server.directory / ".config" / "labconfig").mkdir()
        page_config = {"disabledExtensions": {disabled: True} if disabled else {}}
        page_config["buildCheck"] = False
        (labconfig.parent / "jupyter_server_config.py").write_text(LIST_PLUGINS_ONCE)
        (labconfig / "page_config.json").write_text(json.dumps(page_config))
        module, name = {
            "lab": ("jupyterlab", "LabApp"),
            "notebook": ("notebook", "JupyterNotebookApp"),
        }[app]
        command = [
            *(sys.executable, "-m", module, "--no-browser", "--allow-root", "--ip=127.0.0.1"),
            *(f"--port={port}", f"--IdentityProvider.token={server.token}", "--log-level=ERROR"),
            *(f"--{name}.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"),
            "--LanguageServerManager.autodetect=False",
        ]
        env = os.environ | {key: str(server.directory / path) for key, path in folders.items()}
        server.process = subprocess.Popen(command, cwd=home, env=env)
        try:
            _wait_for(server)
            yield server
        finally:
            server.stop()


def _wait_for(server):
    for _ in range(600):
        assert server.process.poll() is None, "the Jupyter server has exited"
        try:
            return server.call("status")
        except OSError:
            time.sleep(0.2)
    raise TimeoutError("the Jupyter server did not start")


@contextmanager
def browser():
    """Chromium from PATH, or else Playwright's own, which `make test` installs.

    Its pages share one profile, as a user's do, so Jupyter's scripts are fetched and compiled once.
    """
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    with tempfile.TemporaryDirectory() as profile, sync_playwright() as playwright:
        chromium = playwright.chromium.launch_persistent_context(
            profile, executable_path=path, args=[*QUIET, *NO_GPU], permissions=["clipboard-read"]
        )
        yield chromium
        chromium.close()


class Page:
    def __init__(self, chromium, server, viewport=None):
        self.server = server
        self.page = chromium.new_page()
        self._viewport = viewport or {"width": 1280, "height": 900}
        self.page.set_viewport_size(self._viewport)
        self.page.set_default_timeout(60_000)
        self.sidebar = self.page.locator("#arraymem-sidebar")
        self.widget = self.page.locator(".arraymem-live")
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or ""))

    def close(self):
        self.page.close()
        self.server.end_kernels()

    def clear(self):
        """Leave a loaded JupyterLab with no document and no sidebar. Any other page is closed."""
        if self.server.app == "lab" and self.page.evaluate(CLEAR):
            self.page.set_viewport_size(self._viewport)
            self.server.end_kernels()
        else:
            self.close()

    def write(self, cells, kernel="python3", name=None):
        name = name or f"notebook-{secrets.token_hex(3)}.ipynb"
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(cell) for cell in cells],
            metadata={"kernelspec": {"name": kernel, "display_name": kernel}},
        )
        nbformat.write(notebook, self.server.directory / name)
        return name

    def open(self, cells, kernel="python3", name=None):
        name = self.write(cells, kernel, name)
        if self.page.url == "about:blank":
            self.visit(name)
        else:
            self.page.evaluate(OPEN_ALONE, name)
            self.wait_for_kernel()
        return name

    def visit(self, name):
        """Load the page anew, in a workspace that has no earlier test's documents."""
        in_lab = f"lab/workspaces/{secrets.token_hex(4)}/tree"
        route = in_lab if self.server.app == "lab" else "notebooks"
        self.page.goto(f"{self.server.url}/{route}/{name}?token={self.server.token}")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " == 'idle'"
        )
        self.page.evaluate("jupyterapp.restored.then(() => null)")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def command(self, name, arguments=None, *, wait=True):
        run = "jupyterapp.commands.execute(name, args ?? {})"
        body = f"{run}.then(() => null)" if wait else f"void {run}"
        self.page.evaluate(f"([name, args]) => {body}", [name, arguments])

    def run_all(self):
        self.command("notebook:run-all-cells")

    def run(self, source, *, wait=True):
        self.page.evaluate(ADD_CELL, source)
        self.command("notebook:run-cell", wait=wait)

    def run_elsewhere(self, code):
        """As another client would, so that the focus stays where it is."""
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        self.page.evaluate(f"code => {kernel}.requestExecute({{code}}).done.then(() => 0)", code)

    def restart_from_elsewhere(self):
        """Asks the server as another tab would, so that this page is not told."""
        kernel = self.notebook("panel.sessionContext.session.kernel.id")
        url = f"{self.server.url}/api/kernels/{kernel}/restart?token={self.server.token}"
        self.page.evaluate("url => void fetch(url, {method: 'POST'})", url)

    def value(self, expression):
        """The repr of `expression` in the kernel, asked for with no trace in the history."""
        answer = self.page.evaluate(RUN_IN_KERNEL, expression)
        assert answer["status"] == "ok", answer
        return answer["data"]["text/plain"]

    def open_sidebar(self):
        self.command("jupyter-arraymem:open")
        expect(self.sidebar).to_be_visible()

    def start(self, *cells):
        """Open a notebook, run it, and open the sidebar."""
        name = self.open(list(cells))
        self.run_all()
        self.open_sidebar()
        self.expect_state("live")
        return name

    def expect_state(self, state, within=None):
        view = (within or self.sidebar).locator(".arraymem-view")
        expect(view).to_have_attribute("data-state", state)

    def button(self, name, within=None):
        """The one whose name begins so."""
        return (within or self.sidebar).get_by_role(
            "button", name=re.compile(f"^{re.escape(name)}")
        )

    def notebook(self, expression):
        """Evaluate it, with `panel` for the notebook's."""
        return self.page.evaluate(f"(async panel => {expression})(jupyterapp.shell.currentWidget)")

    def sources(self):
        return self.notebook("panel.content.widgets.map(c => c.model.sharedModel.getSource())")

    def row(self, name, holder=None, within=None):
        selector = f"[data-root={json.dumps(name)}]" + f"[data-holder={holder}]" * bool(holder)
        return (within or self.sidebar).locator(selector)

    def part(self, path, within=None):
        return (within or self.sidebar).locator(f"[data-part={json.dumps(path)}]")

    def time_opening(self, name):
        """The seconds until a root's parts show, and those of the browser's longest task."""
        self.page.wait_for_timeout(2000)
        return [ms / 1000 for ms in self.row(name).evaluate(TIME_OPENING)]

    def seconds_until_row(self, name, source):
        self.page.evaluate(TIME_UNTIL_ROW, name)
        self.run(f"{source}\nprint(flush=True)")
        return self.page.evaluate("window.delay") / 1000
