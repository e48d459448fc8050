"""Runs a notebook in a real kernel and prints each cell with its output.

python scripts/run_notebook.py NOTEBOOK
"""

import sys
import tempfile
import textwrap
from typing import Any

import nbformat
from nbclient import NotebookClient


def show(cell: Any, **_: object) -> None:
    print(f"\nIn [{cell.execution_count}]:\n{textwrap.indent(cell.source, '    ')}\n")
    for output in cell.outputs:
        if output.output_type == "error":
            print(f"{output.ename}: {output.evalue}")
        elif output.output_type == "stream":
            print(output.text, end="")
        elif text := output.data.get("text/plain"):
            print(text)


if __name__ == "__main__":
    notebook = nbformat.read(sys.argv[1], 4)
    client = NotebookClient(notebook, on_cell_executed=show, extra_arguments=["--log-level=ERROR"])
    client.km = client.create_kernel_manager()
    client.km.kernel_spec.argv[0] = sys.executable
    with tempfile.TemporaryDirectory() as folder:  # For what the notebook writes.
        client.execute(cleanup_kc=True, cwd=folder)
