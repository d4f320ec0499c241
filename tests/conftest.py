import gc
import subprocess

import pytest
from django.db import connection
from hypothesis import settings as hypothesis_settings

from tests.support.browser import DESK, find_chromium, launch, sign_in
from tests.support.needs import lacking
from tests.support.servers import scripted_server
from tests.support.service import COMMAND, Service

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "only_on(database): left to the run on that database. CI has one on each.")
    config.addinivalue_line("markers", "slow: left out of ./check, for time. CI runs it with ./check -m slow.")


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if all(connection.vendor in one.args for one in item.iter_markers("only_on"))]


def pytest_collection_finish():
    """The imported libraries stay for good, and walking through them at every collection slows requests by a tenth."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture
def owner(db):
    from tests.support.catalogue import Person

    return Person("owner")


@pytest.fixture
def outsider(db):
    from tests.support.catalogue import Person

    return Person("outsider")


@pytest.fixture
def receiver(settings):
    """A server that webhooks may reach, and that accepts everything until its `answer` is replaced."""
    settings.ALLOWED_NETWORKS = ["127.0.0.1"]
    with scripted_server(lambda _: (200, {}, b"")) as server:
        yield server


@pytest.fixture
def saved(tmp_path):
    """Write text, bytes or a frame to a file, and give its path."""

    def save(content, name="table.csv"):
        content = content if isinstance(content, str | bytes) else content.write_csv()
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def command():
    def run(*arguments):
        return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    limits = {"FAIRLINE_SPARQL_SECONDS": "3", "FAIRLINE_SPARQL_MEGABYTES": "200"}
    with Service(tmp_path_factory.mktemp("service"), "--demo", **limits) as running:
        yield running


@pytest.fixture
def visitor(service):
    """Opens Chromium windows that share no cookies. A script error, or a request to another host, fails the test."""
    from playwright.sync_api import sync_playwright

    if not find_chromium():
        lacking("needs Chromium on the PATH")
    errors, ours = [], (f"{service.url}/", f"blob:{service.url}/", "data:")

    def window():
        page = browser.new_page(base_url=service.url, viewport=DESK)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith(ours) or errors.append(request.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        return page

    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield window
        browser.close()
    assert not errors


@pytest.fixture
def page(service, visitor):
    """Chromium, signed in to the running service."""
    return sign_in(visitor(), "admin", service.password)
