import gzip
import time

import pytest

from fairline.exchange.addresses import may_reach
from fairline.exchange.http import FetchError, fetch
from tests.support.servers import scripted_server


@pytest.fixture
def loopback(settings):
    settings.ALLOWED_NETWORKS = ["127.0.0.1"]


PRIVATE = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1"
PRIVATE_V6 = ":: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"


@pytest.mark.parametrize("address", PRIVATE.split() + PRIVATE_V6.split())
def test_private_addresses_are_out_of_reach_in_every_spelling(address):
    assert not may_reach(address)


def test_public_and_allowed_addresses_are_in_reach():
    assert all(map(may_reach, ["93.184.215.14", "2606:2800::1", "64:ff9b::5db8:d70e"]))
    assert (may_reach("10.1.2.3", ["10.1.0.0/16"]), may_reach("10.2.2.3", ["10.1.0.0/16", "::1"])) == (True, False)


def test_loopback_is_refused_by_default_before_anything_is_sent():
    with scripted_server(lambda _: (200, {}, b"")) as server, pytest.raises(FetchError, match="private address"):
        fetch(server.url)
    assert server.requests == []


@pytest.mark.parametrize(
    "url", ["file:///data.csv", "ftp://127.0.0.1/", "http://", "http://a:b@127.0.0.1/", "http://[/"]
)
def test_only_plain_web_addresses_are_taken(url):
    with pytest.raises(FetchError, match="must start with"):
        fetch(url)


def test_a_redirect_is_followed_without_the_credentials(loopback):
    with (
        scripted_server(lambda _: (200, {"Content-Encoding": "gzip"}, gzip.compress(b"rows"))) as second,
        scripted_server(lambda _: (302, {"Location": second.url}, b"moved")) as first,
    ):
        reply = fetch(first.url, headers={"Authorization": "a", "Accept": "b"}, secret_headers={"Key": "c"})
    assert (reply.body, reply.url) == (b"rows", second.url)
    sent = [
        [server.requests[0].headers[name] for name in ("Authorization", "Accept", "Key")] for server in (first, second)
    ]
    assert sent == [["a", "b", "c"], [None, "b", None]]


def trickle(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    for _ in range(100):
        request.wfile.write(b".")
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda _: (302, {"Location": "/again"}, b""), "redirected more"),
        (lambda _: (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(10**6))), "past the limit"),
        (lambda _: (200, {"Content-Length": 100}, b"half"), "cut off"),
        (trickle, "in time"),
    ],
)
def test_each_limit_holds(loopback, answer, message):
    with scripted_server(answer) as server, pytest.raises(FetchError, match=message):
        fetch(server.url, seconds=1, most_bytes=10_000)
