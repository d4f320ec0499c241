"""Chromium, as a visitor of the running service."""

import json
import shutil

PHONE = {"width": 375, "height": 700}
DESK = {"width": 1280, "height": 800}
_COLOUR_RULES = ["color-contrast", "link-in-text-block"]
_MOST_TABS = 150


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-background-networking"])


def sign_in(page, username, password):
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password", exact=True).fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()
    return page


def flaws_of(page):
    """What axe calls serious in light or dark, and whether the page is wider than a phone."""
    found = _violations(page, "light")
    found += _violations(page, "dark", runOnly=_COLOUR_RULES)
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(PHONE)
    if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE["width"]:
        found.append(f"{width} px wide on a phone")
    page.set_viewport_size(DESK)
    return found


def _violations(page, scheme, **options):
    page.emulate_media(color_scheme=scheme)
    if not page.evaluate("'axe' in window"):
        from axe_playwright_python.sync_playwright import Axe

        page.evaluate(Axe().axe_script)
    run = "options => axe.run(options).then(results => JSON.stringify(results.violations))"
    return [
        f"{scheme}: {one['id']} at {[node['target'][0] for node in one['nodes'][:4]]}"
        for one in json.loads(page.evaluate(run, {"resultTypes": ["violations"], "preload": False} | options))
        if one["impact"] in ("serious", "critical")
    ]


def tab_to(control):
    """Press Tab until the control has the focus, which must show."""
    element = control.element_handle()
    for _ in range(_MOST_TABS):
        control.page.keyboard.press("Tab")
        if element.evaluate("one => one === document.activeElement && getComputedStyle(one).outlineStyle !== 'none'"):
            return control.page.keyboard
    raise AssertionError(f"Tab never reaches {control}")
