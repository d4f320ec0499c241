"""Signing in at, and calling with the tokens of, providers that run on loopback."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import jwt
import oidc_provider_mock
import pytest
from allauth.socialaccount.models import SocialAccount
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from django.test import Client

from fairline.catalogue.models import User
from fairline.catalogue.services.accounts import add_user
from fairline.catalogue.services.organisations import invite
from tests.support.catalogue import DATASETS
from tests.support.service import Service, wait_for

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
CLIENT = {"client_id": "fairline", "secret": "shared"}


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch, oidc_provider_mock.run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def provider(settings, issuer, db):
    app = {"provider_id": "campus", "name": "Campus", "settings": {"server_url": issuer}} | CLIENT
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"OAUTH_PKCE_ENABLED": True, "APPS": [app]}}
    settings.OPENID_PROVIDERS = {"campus": {"issuer": issuer} | CLIENT}
    return settings.OPENID_PROVIDERS["campus"]


def callback(address, subject, **claims):
    """Sign in at the provider, and give the address that it sends the browser back to."""
    httpx.put(httpx.URL(address).join(f"/users/{subject}"), json=claims, trust_env=False).raise_for_status()
    return httpx.post(address, data={"sub": subject}, trust_env=False).headers["Location"]


def sign_in(browser, subject, process="login", **claims):
    address = browser.post(f"/accounts/oidc/campus/login/?process={process}")["Location"]
    return browser.get(callback(address, subject, **claims), follow=True)


def me(client):
    return client.get("/api/v1/me/").json()


def test_a_stranger_needs_an_invitation(provider, client):
    assert "You need an invitation" in sign_in(client, "s1", email="new@example.org").text
    client.post("/accounts/3rdparty/signup/", {"username": "newcomer", "email": "new@example.org"})
    assert not User.objects.exists()


@pytest.mark.parametrize("claims", [{"email": "new@example.org", "preferred_username": "newcomer"}, {}])
def test_a_trusted_provider_admits_its_people_once(provider, claims):
    provider["sign_up"] = True
    for browser in (Client(), Client()):
        sign_in(browser, "s2", **claims)
        assert list(me(browser)["roles"].values()) == ["admin"]
    assert User.objects.count() == 1


def test_an_invitation_admits_one_person(provider, owner):
    url = invite(owner.user, "owner", "new@example.org", "editor")[1]
    first, second = Client(), Client()
    assert all("Sign in with Campus" in browser.get(url).text for browser in (first, second))
    assert "You need an invitation" in sign_in(second, "s4").text
    User.objects.update(is_superuser=True)
    sign_in(first, "s3", preferred_username="newcomer")
    assert me(first)["roles"] == {"newcomer": "admin", "owner": "editor"}
    assert "You need an invitation" in sign_in(second, "s4").text


def test_a_user_connects_an_account(provider, owner, client):
    assert "Campus" in owner.browser.get("/accounts/3rdparty/").text
    sign_in(owner.browser, "s5", process="connect")
    sign_in(client, "s5")
    assert me(client)["username"] == "owner"


@pytest.mark.parametrize("sign_up", [False, True])
def test_an_address_or_a_name_takes_over_no_account(provider, client, sign_up):
    provider["sign_up"] = sign_up
    add_user("keeper", email="keeper@example.org")
    sign_in(client, "s6", email="keeper@example.org", email_verified=True, preferred_username="keeper")
    assert me(client)["status"] == 401
    client.post("/accounts/3rdparty/signup/", {"username": "other", "email": "other@example.org"})
    assert me(client).get("username") == ("other" if sign_up else None)
    assert not SocialAccount.objects.filter(user__username="keeper").exists()


def test_a_broken_provider_is_a_clear_page(provider, settings, client):
    settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"][0]["settings"]["server_url"] += "/no-such-realm"
    assert client.post("/accounts/oidc/campus/login/").status_code == 502


class Keys(BaseHTTPRequestHandler):
    """Discovery and keys only. The mock's access tokens are not signed."""

    def do_GET(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True) | {"kid": "one", "use": "sig"}
        discovery = {"jwks_uri": f"http://127.0.0.1:{self.server.server_port}/keys"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"keys": [key]} if self.path == "/keys" else discovery).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def signer(issuer):
    with HTTPServer(("127.0.0.1", 0), Keys) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def bearer(signer, key=KEY, algorithm="RS256", **changes):
    claims = {"iss": signer, "aud": "http://testserver", "sub": "m1", "exp": time.time() + 600} | changes
    claims = {name: value for name, value in claims.items() if value is not None}
    return {"Authorization": f"Bearer {jwt.encode(claims, key, algorithm, {'kid': 'one'})}"}


@pytest.fixture
def market(settings, signer, db):
    settings.OPENID_PROVIDERS = {"market": {"issuer": signer} | CLIENT}
    return add_user("market", openid=("market", "m1"))[0]


def test_an_access_token_works_within_its_scope(market, signer):
    reader, writer = (Client(headers=bearer(signer, scope=scope)) for scope in ("openid", "openid fairline:write"))
    assert me(reader)["username"] == "market"
    assert [one.post(DATASETS, {"title": "Tides"}, "application/json").status_code for one in (reader, writer)] == [
        403,
        201,
    ]
    assert writer.post("/api/v1/tokens/", {"scope": "read"}, "application/json").status_code == 403
    User.objects.update(is_active=False)
    assert me(reader)["status"] == 401


WRONG = {
    "audience": {"aud": "another-application"},
    "no audience": {"aud": None},
    "an ID token": {"aud": CLIENT["client_id"]},
    "issuer": {"iss": "another-issuer"},
    "signature": {"key": OTHER_KEY},
    "no signature": {"key": None, "algorithm": "none"},
    "shared secret": {"key": "x" * 32, "algorithm": "HS256"},
    "kind of key": {"key": ec.generate_private_key(ec.SECP256R1()), "algorithm": "ES256"},
    "expired": {"exp": 1},
    "no expiry": {"exp": None},
    "subject": {"sub": "m2"},
}


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_access_token_is_refused(market, signer, client, fault):
    assert client.get(DATASETS, headers=bearer(signer, **WRONG[fault])).status_code == 401


def test_the_real_service_takes_its_providers_from_the_environment(issuer, signer, tmp_path):
    providers = {
        "campus": {"issuer": issuer, "name": "Campus", "sign_up": True} | CLIENT,
        "market": {"issuer": signer, "audience": "catalogue"} | CLIENT,
    }
    with Service(tmp_path, "--workers", "1", FAIRLINE_OPENID=json.dumps(providers)) as service:
        browser = service.anonymous
        action = re.search(r'action="(/accounts/oidc/campus/[^"]+)', browser.get("/accounts/login/").text)[1]
        sent = browser.post(action, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        browser.get(callback(sent.headers["Location"], "s7", preferred_username="newcomer", email="new@example.org"))
        assert me(browser)["username"] == "newcomer"
        service.run("user", "add", "market", "--openid", "market", "m1")
        assert service.api.get("/api/v1/me/", headers=bearer(signer, aud="catalogue")).json()["username"] == "market"
        # With no mail server, the request to confirm the address is a file.
        link, home = f"{service.url}/accounts/confirm".encode(), service.home
        wait_for(lambda: link in b"".join([*map(Path.read_bytes, home.glob("mail/*")), *service.stored("mail")]))
