"""Organisations, invitations, passwords, tokens, limits, mail and production settings."""

import os
import re
import subprocess
import threading
from socketserver import StreamRequestHandler, TCPServer
from types import SimpleNamespace
from unittest import mock

import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from fairline import environment
from fairline.catalogue import notices, rates
from fairline.catalogue.models import Invitation, Job, Mail, Token, User
from fairline.catalogue.services.accounts import add_user, issue_token
from fairline.errors import InputError
from fairline.frontend.signing_in import Accounts
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS
from tests.support.service import COMMAND

OFFICE, TOKENS = "/api/v1/organisations/office/", "/api/v1/tokens/"
PASSWORD = "a long enough phrase"


@pytest.fixture
def office(owner):
    assert owner.post("/api/v1/organisations/", name="Office").status_code == 201


def give(person, name, role):
    return person.api.put(f"{OFFICE}members/{name}/", {"role": role}, "application/json").status_code


def invite(owner, role="editor"):
    return owner.post(f"{OFFICE}invitations/", email="new@example.org", role=role).json()


def sign_up(browser, name):
    return browser.post("/accounts/signup/", {"username": name, "email": f"{name}@example.org", "password1": PASSWORD})


def sign_in(name, password, **how):
    return Client().post("/accounts/login/", {"login": name, "password": password}, **how)


def roles(client):
    return client.get("/api/v1/me/").json().get("roles")


def holding(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def test_only_admins_give_roles_and_the_last_one_stays(office, owner, outsider):
    assert give(outsider, "outsider", "admin") == 404
    assert (give(owner, "outsider", "editor"), give(outsider, "outsider", "admin")) == (204, 403)
    assert (give(owner, "nobody", "viewer"), give(owner, "outsider", "king")) == (400, 400)
    assert (give(owner, "owner", "viewer"), owner.api.delete(f"{OFFICE}members/owner/").status_code) == (409, 409)
    assert (
        "needs an admin"
        in owner.browser.post("/organisations/office/members", {"remove": "", "username": "owner"}).text
    )
    assert give(owner, "outsider", "admin") == 204
    owner.browser.post("/organisations/office/members", {"remove": "", "username": "owner"})
    assert roles(owner.api) == {"owner": "admin"}
    assert [(one["user"], one["action"]) for one in outsider.api.get(f"{OFFICE}audit/").json()["results"]] == [
        ("owner", "removed owner"),
        ("owner", "gave outsider the role admin"),
        ("owner", "gave outsider the role editor"),
        ("owner", "created the organisation"),
    ]
    assert "removed owner" in outsider.browser.get("/organisations/office/audit").text
    assert (give(outsider, "owner", "editor"), owner.api.get(f"{OFFICE}audit/").status_code) == (204, 403)


def test_sign_up_is_closed_unless_opened(db, client, settings):
    assert "You need an invitation" in sign_up(client, "newcomer").text
    settings.SIGN_UP = "open"
    sign_up(client, "newcomer")
    assert roles(client) == {"newcomer": "admin"}


@pytest.mark.parametrize("at_once", [False, True])
def test_an_invitation_makes_one_account(office, owner, mailoutbox, monkeypatch, at_once):
    User.objects.update(is_superuser=True)
    owner.browser.post("/organisations/office/members", {"invite": "", "email": "new@example.org", "role": "editor"})
    work()
    url, first, second = re.search(r"http://testserver/\S+", mailoutbox[0].body)[0], Client(), Client()
    assert all("Join Office" in browser.get(url).text for browser in (first, second))
    if at_once:  # both are past the first check
        monkeypatch.setattr(Accounts, "is_open_for_signup", lambda *_: True)
    sign_up(first, "first")
    sign_up(second, "second")
    assert roles(first) == {"first": "admin", "office": "editor"}
    assert not User.objects.filter(username="second").exists()


def test_only_an_administrators_invitation_makes_an_account(office, owner, client, settings, monkeypatch):
    made = invite(owner)
    assert (made["admits_newcomers"], "Make an account" in client.get(made["url"]).text) == (False, False)
    assert "must already have an account" in owner.browser.get("/organisations/office/members").text
    assert "You need an invitation" in sign_up(client, "newcomer").text
    with monkeypatch.context() as demoted:  # after the first check
        demoted.setattr(Accounts, "is_open_for_signup", lambda *_: True)
        assert sign_up(client, "newcomer").status_code == 403
    assert not User.objects.filter(username="newcomer").exists()
    settings.SIGN_UP = "invited-by-anyone"
    assert "You need an invitation" in sign_up(Client(), "stranger").text
    client.get(made["url"])
    sign_up(client, "newcomer")
    assert roles(client) == {"newcomer": "admin", "office": "editor"}


def test_a_removed_admin_cannot_come_back_by_an_invitation_of_their_own(office, owner, outsider):
    give(owner, "outsider", "admin")
    kept, others = invite(outsider, "admin"), invite(owner)
    owner.api.delete(f"{OFFICE}members/outsider/")
    assert outsider.browser.post(kept["url"]).status_code == 404
    assert [one["id"] for one in owner.api.get(f"{OFFICE}invitations/").json()["results"]] == [others["id"]]


def test_a_user_accepts_by_api_or_page_and_loses_no_rank(office, owner, outsider, client):
    address = f"/api/v1/invitations/{invite(owner)['url'].rpartition('/')[2]}/"
    assert [outsider.post(address).status_code for _ in range(2)] == [200, 404]
    client.get(url := invite(owner, "viewer")["url"])
    assert url.endswith(client.post("/accounts/login/", {"login": "outsider", "password": outsider.password}).url)
    assert client.post(url).url == "/organisations/office"
    assert roles(client)["office"] == "editor"


@pytest.mark.parametrize("end", ["expiry", "api", "page"])
def test_an_invitation_ends(office, owner, outsider, client, settings, end):
    settings.SIGN_UP = "invited-by-anyone"
    made = invite(owner)
    client.get(made["url"])
    if end == "expiry":
        Invitation.objects.update(expires=timezone.now())
    elif end == "api":
        owner.api.delete(f"{OFFICE}invitations/{made['id']}/")
    else:
        owner.browser.post("/organisations/office/members", {"revoke": "", "pk": made["id"]})
    assert outsider.browser.post(made["url"]).status_code == 404
    assert "You need an invitation" in sign_up(client, "newcomer").text


def test_a_password_is_reset_by_a_link_to_the_base_url(db, client, mailoutbox):
    old = add_user("keeper", email="Keeper@example.org")[1]
    for address in ("keeper@example.org", "unknown@example.org"):
        assert client.post("/accounts/password/reset/", {"email": address}, HTTP_HOST="localhost:1").status_code == 302
    work()
    [mail] = mailoutbox
    assert (mail.subject.count("[Fairline]"), "localhost" in mail.body) == (1, False)
    url = re.search(r"http://testserver/\S+", mail.body)[0]
    client.post(client.get(url).url, {"password1": PASSWORD, "password2": PASSWORD})
    assert [sign_in("keeper@example.org", one).status_code for one in (old, PASSWORD)] == [200, 302]
    assert "password1" not in Client().get(url, follow=True).text


def test_a_user_made_in_any_way_has_an_organisation(db):
    call_command("createsuperuser", "--noinput", username="root", email="root@example.org", verbosity=0)
    User.objects.create_user("plain", password=PASSWORD)
    User.objects.bulk_create([User(username="bulk", password=User.objects.get(username="plain").password)])
    assert sign_in("bulk", PASSWORD).status_code == 302
    for user in User.objects.all():
        assert user.own_organisation.audit.filter(action="signed in").count() == (user.username == "bulk")


@pytest.mark.parametrize("given", [{"name": "KEEPER"}, {"email": "keeper@example.org"}, {"openid": ("none", "1")}])
def test_a_user_who_could_not_sign_in_is_not_added(db, given):
    add_user("keeper", email="keeper@example.org")
    with pytest.raises(InputError):
        add_user(**{"name": "other"} | given)
    assert User.objects.count() == 1


@pytest.mark.parametrize(("scope", "expected"), [("read", [403, 403]), ("write", [201, 403]), ("admin", [201, 201])])
def test_a_token_keeps_to_its_scope(owner, scope, expected):
    client = holding(owner.post(TOKENS, scope=scope).json()["token"])
    calls = {DATASETS: {"title": "Tides"}, TOKENS: {"scope": "admin"}}
    assert [client.post(url, body, "application/json").status_code for url, body in calls.items()] == expected
    assert (roles(client), client.get("/accounts/").status_code) == ({"owner": "admin"}, 302)


def test_a_token_makes_none_that_outlives_it(owner):
    short = holding(issue_token(owner.user, "short", days=1))
    assert short.post(TOKENS, {"name": "long", "scope": "admin", "days": 900}, "application/json").status_code == 201
    assert Token.objects.get(name="long").expires == Token.objects.get(name="short").expires


def test_a_token_expires_and_is_revoked_by_its_user_only(owner, outsider):
    page = owner.browser.post("/accounts/", {"token": "", "name": "script", "scope": "read", "days": 5})
    client, pk = holding(re.search(r"fl_[\w-]{43}", page.text)[0]), Token.objects.get(name="script").pk
    assert "no-store" in page["Cache-Control"]
    assert (outsider.api.delete(f"{TOKENS}{pk}/").status_code, roles(client)) == (404, {"owner": "admin"})
    assert (owner.api.delete(f"{TOKENS}{pk}/").status_code, client.get(DATASETS).status_code) == (204, 401)
    Token.objects.update(expires=timezone.now())
    assert owner.api.get(DATASETS).status_code == 401


@pytest.fixture
def limits(settings, monkeypatch):
    """The limits switched on, and a clock that the test moves."""
    settings.RATE_FACTOR, settings.ACCOUNT_RATE_LIMITS = 0.01, {}
    cache.clear()
    monkeypatch.setattr(rates, "time", clock := SimpleNamespace(time=lambda: 615))
    return clock


def test_guessing_a_password_is_stopped(limits, owner, outsider):
    assert [sign_in("owner", "guess", HTTP_HOST=f"localhost:{n}").status_code for n in range(5)] == [200] * 5
    refused = sign_in("owner", owner.password)
    assert (refused.status_code, refused["Retry-After"]) == (429, "300")
    assert sign_in("outsider", outsider.password).status_code == 302


def test_asking_for_resets_is_limited(limits, db, client):
    answers = [client.post("/accounts/password/reset/", {"email": "a@example.org"}) for _ in range(6)]
    assert [(one.status_code, one.get("Retry-After")) for one in answers[4:]] == [(302, None), (429, "60")]


def test_page_and_api_share_a_limit_for_each_user(limits, office, owner, outsider):
    body = {"invite": "", "email": "new@example.org", "role": "viewer"}
    assert owner.post(f"{OFFICE}invitations/", **body).status_code == 201
    refused = owner.post(f"{OFFICE}invitations/", **body), owner.browser.post("/organisations/office/members", body)
    assert [(one.status_code, one["Retry-After"]) for one in refused] == [(429, "45")] * 2
    assert outsider.post("/api/v1/organisations/outsider/invitations/", **body).status_code == 201
    limits.time = lambda: 660
    assert owner.post(f"{OFFICE}invitations/", **body).status_code == 201


class Smtp(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        while (line := self.rfile.readline()) and not line.upper().startswith(b"QUIT"):
            self.server.heard += line
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.heard += b"".join(iter(self.rfile.readline, b".\r\n"))
            self.wfile.write(b"250 ok\r\n")
        self.wfile.write(b"221 bye\r\n")


def test_mail_goes_to_the_server_that_is_named(office, owner, settings, monkeypatch):
    with TCPServer(("127.0.0.1", 0), Smtp) as server:
        server.heard = b""
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("FAIRLINE_EMAIL_URL", f"smtp://127.0.0.1:{server.server_address[1]}")
        for name, value in environment.mail_server().items():
            setattr(settings, name, value)
        url = invite(owner)["url"]
        work()
    assert b"to:<new@example.org>" in server.heard.lower()
    assert url.encode() in server.heard


@pytest.mark.parametrize(("failures", "sent"), [(4, 1), (5, 0)])
def test_mail_waits_for_its_server_but_not_for_ever(office, owner, settings, tmp_path, failures, sent):
    settings.EMAIL_BACKEND, settings.EMAIL_FILE_PATH = "django.core.mail.backends.filebased.EmailBackend", tmp_path
    invite(owner)
    with mock.patch.object(notices, "send_mail", side_effect=ConnectionRefusedError):
        for _ in range(failures):
            work()
            Job.objects.update(not_before=timezone.now())
    work()
    assert (len(list(tmp_path.iterdir())), Mail.objects.count()) == (sent, 0)


def manage(home, *arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FAIRLINE_")}
    variables = inherited | {"FAIRLINE_HOME": str(home)} | variables
    return subprocess.run([*COMMAND, "manage", *arguments], env=variables, capture_output=True, text=True)


def test_production_settings_pass_the_deployment_checks(tmp_path):
    done = manage(tmp_path, "check", "--deploy", "--fail-level", "WARNING", FAIRLINE_BASE_URL="https://example.org")
    assert (done.returncode, done.stdout.strip()) == (0, "System check identified no issues (0 silenced)."), done.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FAIRLINE_OPENID", "{"),
        ("FAIRLINE_OPENID", '{"a": {"issuer": "i", "client_id": "c", "secret": "s", "sign_up": "false"}}'),
        ("FAIRLINE_SIGN_UP", "yes"),
        ("FAIRLINE_EMAIL_URL", "a-host"),
        ("FAIRLINE_RATE_FACTOR", "-1"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, name, value):
    done = manage(tmp_path, "check", **{name: value})
    assert (done.returncode > 0, name in done.stderr, "Traceback" in done.stderr) == (True, True, False)
