import pytest
from harness import lab


@pytest.fixture(scope="module")
def chromium():
    with lab.browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def servers():
    with lab.running("lab") as jupyterlab, lab.running("notebook") as notebook:
        yield {"lab": jupyterlab, "notebook": notebook}


@pytest.fixture
def page(request, chromium, servers):
    """JupyterLab, unless the test is parametrized with an app."""
    page = lab.Page(chromium, servers[getattr(request, "param", "lab")])
    yield page
    page.close()
