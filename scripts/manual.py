"""This script runs the manual's examples, and writes their real output into its pages.

python scripts/manual.py [PAGE ...]

A page's `python` blocks are one notebook's cells. A `text` block right after one is its output.
After a cell that ends in `# the kernel dies`, the next kernel of that notebook goes on.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from harness.kernel import UNHURRIED, Kernel, wait_until  # noqa: E402

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CELL = re.compile(r"(```python\n(.*?)```\n)(?:\n```text\n(.*?)```\n)?", re.DOTALL)
SIZE = r"[\d.,]+ (?:[KMGTP]i)?B"
# What an answer says or leaves out depending on the machine and the moment.
PASSING = (
    rf"( · )?{SIZE} spare| · spare: [^·\n]*allocator|, and allocators keep|It would also hand.*",
    rf" · {SIZE} mapped| · mapped: [^·\n]*",
    r"The process (got|is no smaller).*|at least |at most | at line \d+| in cell \d+(?=;| at)",
    rf" under [^,.\n]*|, with {SIZE} held by other processes|   peak {SIZE}|.* is “other”.*",
    rf"{SIZE} +unnamed|What is unnamed.*",
    rf" \({SIZE} in workers\)|\d\d:\d\d \w+( on [\d-]+)?|.* kernels? of yours holds? .*",
    r"[▁-█░▒▓▞]",
)


def with_outputs(page: str) -> str:
    """Runs a page's cells in a new kernel, and returns the page with what they printed."""
    if not CELL.search(page):
        return page
    with Kernel(load=False) as kernel:
        kernel.run(UNHURRIED, silent=True)  # Or a busy machine would leave cells unmeasured.

        def run(block: re.Match[str]) -> str:
            if block[2].rstrip().endswith("# the kernel dies"):
                kernel.client.execute(block[2])
                wait_until(lambda: not kernel.manager.is_alive())
                kernel.restart()
                return block[1]
            printed = kernel.cells(block[2])
            return block[1] if block[3] is None else f"{block[1]}\n```text\n{printed}```\n"

        return CELL.sub(run, page)


def wording(page: str) -> list[str]:
    """Returns the lines of a page's outputs, without what differs from one run to the next."""
    text = "\n".join(block[3] or "" for block in CELL.finditer(page))
    text = re.sub(rf"{SIZE}|\d[\d.,]*\d|\d", "#", re.sub("|".join(PASSING), "", text))
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:]) if sys.argv[1:] else PAGES:
        file.write_text(with_outputs(file.read_text("utf-8")), "utf-8")
