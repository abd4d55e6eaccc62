"""The code in the manual. A page's Python blocks are one program."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def program(page):
    return "\n".join(blocks(page, "python"))


def pages_that_need(what):
    """`what` is "a GPU", "a drop-in" or "nothing": each kind runs in its own folder of tests."""

    def need(code):
        if 'device="cuda"' in code:
            return "a GPU"
        return "a drop-in" if re.search(r"hotjit\.(torch|tvm_ffi)", code) else "nothing"

    pages = [page for page in PAGES if program(page) and need(program(page)) == what]
    assert pages
    return pages
