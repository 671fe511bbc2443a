import pytest

from flumi.network.addresses import Address, base_url
from kube.durations import seconds
from tests.support.commands import failure


@pytest.mark.parametrize(
    ("bind", "advertised"),
    [
        (":9090", "http://localhost:9090"),
        ("0.0.0.0:80", "http://pod-1:80"),
        ("[::]:80", "http://pod-1:80"),
        ("[::1]:9090", "http://[::1]:9090"),
        ("127.0.0.2:1", "http://127.0.0.2:1"),
    ],
)
def test_the_default_advertised_address(bind, advertised, monkeypatch):
    monkeypatch.setenv("HOSTNAME", "pod-1")
    assert Address.parse(bind).default_advertised() == advertised


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("flumi.flumi-system:80", "http://flumi.flumi-system:80"),
        ("flumi.flumi-system.svc.", "http://flumi.flumi-system.svc."),
        ("[fd00::1]:80", "http://[fd00::1]:80"),
        ("https://example.com/artifacts/", "https://example.com/artifacts"),
    ],
)
def test_a_given_advertised_address(given, url):
    assert base_url(given) == url


def test_durations_are_written_as_in_go():
    assert [seconds(text) for text in ("1m30s", "250ms", "1.5h", "2", "0")] == [
        90,
        0.25,
        5400,
        2,
        0,
    ]


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *((Address.parse, text) for text in ("9090", "a:b", "::1:80", ":65536")),
        *((base_url, t) for t in ("ftp://a", "a b", "http://u:p@a", "fd00::1", "a:99999", ":80")),
        *((seconds, text) for text in ("", "-1s", "1d", "nan", "1s1")),
    ],
)
def test_malformed_values_are_refused(parse, text):
    with pytest.raises(ValueError, match=r"is not|must|out of range"):
        parse(text)


@pytest.mark.parametrize("flag", ["--tls-client-certificate=x", "--kube-audience=x"])
def test_the_agent_does_not_serve_unguarded_for_want_of_a_mode(flag, tmp_path):
    assert "needs --auth-mode" in failure("agent", "serve", "-w", tmp_path, flag)
