from contextlib import ExitStack
from functools import cache

import pytest
from harness import lab


@pytest.fixture(scope="session")
def chromium():
    with lab.browser() as browser:
        yield browser


@pytest.fixture(scope="session")
def server_of():
    with ExitStack() as stack:
        yield cache(lambda app: stack.enter_context(lab.running(app)))


@pytest.fixture(params=["lab", "notebook"])
def app(request):
    return request.param


@pytest.fixture
def page(chromium, server_of, app):
    page = lab.Page(chromium, server_of(app))
    yield page
    page.close()
    assert not [error for error in page.errors if "arraymem" in error or "blob:" in error]
