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
    """An app's page is kept where it can be, since loading it takes longer than most tests."""
    forked, pages = kernel.command_line(kernel.PRODUCT), {}

    @cache
    def server_of(app):
        server = stack.enter_context(lab.running(app))
        server.add_kernel("python3", forked)
        return server

    def page_of(app):
        if app not in pages or pages[app].page.is_closed():
            pages[app] = lab.Page(chromium, server_of(app))
        return pages[app]

    with ExitStack() as stack:
        yield page_of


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
