"""Runs the notebook templates: in a kernel, and in JupyterLab started by `digline lab`."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import nbclient
import nbformat

from digline.files import assets

PATIENCE = 120  # seconds; a busy CI machine starts kernels slowly


def template(number, **parameters):
    """A template, with values set in its parameters cell as a user would set them."""
    (path,) = assets("notebooks").glob(f"{number}-*.ipynb")
    notebook = nbformat.read(path, as_version=4)
    (cell,) = [each for each in notebook.cells if "parameters" in each.metadata.get("tags", [])]
    for name, value in parameters.items():
        assert f"\n{name} = " in f"\n{cell.source}"
        cell.source += f"\n{name} = {os.fspath(value) if hasattr(value, 'parts') else value!r}"
    return notebook


def execute(notebook, folder):
    """Run every cell in a new kernel, keeping widget state as "Save Widget State" does."""
    resources = {"metadata": {"path": str(folder)}}
    return nbclient.NotebookClient(notebook, timeout=PATIENCE, resources=resources).execute()


@contextmanager
def jupyterlab(home, *arguments):
    """Start `digline lab` on a free loopback port, and give its address and token."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    environment = os.environ | {name: str(home / name) for name in (*folders, "IPYTHONDIR")}
    settings = home / "JUPYTER_CONFIG_DIR" / "lab" / "user-settings"
    for plugin, values in {
        "@jupyter-widgets/jupyterlab-manager/plugin": {"saveState": True},
        "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
        "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        path = settings / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values), encoding="utf-8")
    options = "--no-browser --allow-root --ip=127.0.0.1 --port=0 --expose-app-in-browser"
    command = [sys.executable, "-m", "digline", "lab", *map(str, arguments), *options.split()]
    with (
        (home / "lab.log").open("wb") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            yield _announcement(server, home)
        finally:
            server.terminate()


def _announcement(server, home):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for path in (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json"):
            if (text := path.read_text(encoding="utf-8")).endswith("}"):
                return json.loads(text)
        time.sleep(0.1)
    raise RuntimeError((home / "lab.log").read_text(encoding="utf-8"))


def run_all(page, server, name):
    """Open a notebook, and wait until every cell of it has run."""
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(f"{server['url']}lab/tree/{name}?reset&token={server['token']}")
    notebook = "window.jupyterapp?.shell.currentWidget"
    page.wait_for_function(f"{notebook}?.sessionContext?.session?.kernel?.status === 'idle'")
    command(page, "notebook:run-all-cells")


def command(page, name):
    page.evaluate("name => window.jupyterapp.commands.execute(name).then(() => null)", name)
