from contextlib import ExitStack
from functools import cache

import pytest
from harness import kernel, lab


@pytest.fixture(scope="session")
def chromium():
    with lab.browser() as browser:
        yield browser


@pytest.fixture(scope="session")
def page_of(chromium):
    """Each app has one server and one tab, since loading it takes longer than most tests."""
    forked = kernel.command_line(kernel.PRODUCT)

    def start(app):
        server = stack.enter_context(lab.running(app))
        server.add_kernel("python3", forked)
        return lab.Page(chromium, server)

    with ExitStack() as stack:
        yield cache(start)


@pytest.fixture(scope="module", params=["lab", pytest.param("notebook", marks=pytest.mark.repeat)])
def app(request):
    return request.param


@pytest.fixture
def page(page_of, app):
    page = page_of(app)
    page.errors.clear()
    yield page
    page.clear()
    assert not [error for error in page.errors if "arraymem" in error or "blob:" in error]
