"""How the command line reads addresses, durations and other arguments."""

import pytest

from flumi.network.addresses import Address, base_url
from kube.durations import seconds
from tests.support.commands import failure
from tests.support.in_process import error_of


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


@pytest.mark.parametrize(
    ("text", "expected"), [("1m30s", 90), ("250ms", 0.25), ("1.5h", 5400), ("2", 2), ("0", 0)]
)
def test_durations_are_written_as_in_go(text, expected):
    assert seconds(text) == expected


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
def test_the_agent_refuses_an_authentication_flag_without_a_mode(flag, tmp_path):
    assert "needs --auth-mode" in failure("agent", "serve", "-w", tmp_path, flag)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["get", "pods"], "is not programs or stacks"),
        (["suspend"], "give a name, a selector with -l, or --all"),
        (["suspend", "program/a"], "for Stacks only"),
        (["reconcile", "a", "-A"], "names cannot be combined"),
        (["check", "--stack-spec=envRefs: [a]"], "envRefs is missing or malformed"),
        (["get", "-l", "a b"], "is not a selector"),
        (["-n", "a", "demo"], "does not take --namespace"),
    ],
)
def test_a_mistaken_command_is_refused_before_any_request(arguments, words):
    assert words in error_of(*arguments)


@pytest.mark.parametrize(
    ("flag", "env", "problem"),
    [
        ("--program-fs-adv-addr=a b", {}, "--program-fs-adv-addr"),
        ("--namespace=Not/One", {}, "not a valid namespace"),
        ("--leader-election-renew-deadline=1h", {}, "must exceed the renew deadline"),
        ("--leader-elect", {"KUBE_API_TIMEOUT": "soon"}, "KUBE_API_TIMEOUT: 'soon' is not"),
    ],
)
def test_a_bad_setting_of_the_manager_is_named(flag, env, problem):
    loopback = ("--program-fs-addr=127.0.0.1:0", "--health-probe-bind-address=0")
    assert problem in error_of("manager", *loopback, flag, env=env)


@pytest.mark.parametrize("text", [":9091", "0.0.0.0:9091", "[::]:9091", "10.0.0.1:9091", "host:1"])
def test_the_debug_address_must_be_on_loopback(text):
    with pytest.raises(ValueError, match="is not a loopback address"):
        Address.parse_loopback(text)
