import re
from pathlib import Path

import hotjit
import pytest

ROOT = Path(__file__).parents[2]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["docs/python.md", "docs/streams.md", "docs/hip.md"])
def test_the_python_on_a_page_runs(page):
    (block,) = python_blocks(page)
    assert "assert " in block
    exec(block, {})


def test_the_readmes_source_builds():
    (block,) = python_blocks("README.md")
    module = hotjit.load_inline(cuda_sources=block.split('"""')[1], arch="sm_90")
    assert dir(module) == ["add_one", "info", "plus_one"]
