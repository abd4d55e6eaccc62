import pytest
from support import docs


@pytest.mark.parametrize("page", docs.pages_that_need("a drop-in"))
def test_the_python_on_a_page_runs(page):
    assert "assert " in docs.program(page)
    exec(docs.program(page), {})
