import shutil
import subprocess

import pytest
from hypothesis import settings as hypothesis_settings

from tests.support.needs import lacking
from tests.support.service import COMMAND, Service

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def owner(db):
    from tests.support.catalogue import Person

    return Person("owner")


@pytest.fixture
def outsider(db):
    from tests.support.catalogue import Person

    return Person("outsider")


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
def page(service):
    """Chromium, signed in to the running service."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        lacking("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        page = browser.new_page(base_url=service.url)
        page.set_default_timeout(60_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((service.url, "data:")) or errors.append(request.url),
        )
        page.goto("/accounts/login/")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password", exact=True).fill(service.password)
        page.get_by_role("button", name="Sign in").click()
        yield page
        browser.close()
    assert not errors
