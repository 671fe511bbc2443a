"""Which URLs name a repository, and how they are shown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.git.github_app import api_url
from agent.git.urls import parse_url
from agent.git.web import is_same_server


@pytest.mark.parametrize(
    ("text", "place", "shown"),
    [
        (
            " https://Example.com/a.git\n",
            ("https", "example.com", 443),
            "https://Example.com/a.git",
        ),
        ("https://me:pass@[::1]:8/a b", ("https", "::1", 8), "https://[::1]:8/a%20b"),
        ("https://token@example.com/a", ("https", "example.com", 443), "https://example.com/a"),
        ("git@example.com:2222:a", ("ssh", "example.com", 2222), "git@example.com:2222:a"),
        ("ssh://git@example.com/a%40b", ("ssh", "example.com", 22), "ssh://git@example.com/a%40b"),
        ("git@example.com:org/a.git", ("ssh", "example.com", 22), "git@example.com:org/a.git"),
        (
            "git+ssh://me:pass@example.com:8/a",
            ("ssh", "example.com", 8),
            "ssh://me@example.com:8/a",
        ),
    ],
)
def test_a_url_is_shown_without_its_login(text, place, shown):
    url = parse_url(text)
    assert ((url.scheme, url.host, url.port), str(url)) == (place, shown)
    assert str(parse_url(shown)) == shown


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file:///etc", "uses file://"),
        ("git://example.com/a", "uses git://"),
        *(
            (path, "local path")
            for path in ("/etc", "./a:b", "example.com/a", "file:/a", "https:/a")
        ),
        ("ext::sh -c id", "remote helper"),
        ("-oProxyCommand=id:a", "no valid host"),
        ("ssh://-oProxyCommand=id/a", "no valid host"),
        ("example.com:--upload-pack=id", "starts with a dash"),
        ("ssh://example.com/a%0Ab", "control character"),
        ("https://example.com/a\r\nHost: b", "control character"),
        ("https://example.com/a?token=b", "has a ? or a #"),
        ("https://example.com:port/a", "malformed host or port"),
        ("https:///a", "no valid host"),
    ],
)
def test_any_other_is_refused_by_name(text, words):
    assert words in parse_url(text)


@given(
    st.sampled_from(["https://", "https://me:", "ssh://me:", "me:", "https:/me:", "ftp://me:"]),
    st.text("/@:#?%[]1a ", max_size=4),
    st.text("/@:#?%[]1a ", max_size=4),
)
def test_no_password_is_ever_shown_however_it_is_written(start, before, after):
    result = parse_url(f"{start}{before}hunter2{after}@example.com/a")
    assert "hunter2" not in f"{result} {result!r}"


@pytest.mark.parametrize(
    ("host", "api"),
    [
        ("github.com", "https://api.github.com"),
        ("team.ghe.com", "https://api.team.ghe.com"),
        ("github.com.example.com:8", "https://github.com.example.com:8/api/v3"),
    ],
)
def test_a_github_app_asks_the_repositorys_own_host(host, api):
    assert api_url(parse_url(f"https://{host}/org/a")) == api


@pytest.mark.parametrize(
    ("url", "target", "is_same"),
    [
        ("https://a:443/x", "https://a/y", True),
        ("http://a/x", "https://a/x", True),
        ("https://a/x", "https://a:8/x", False),
        ("https://a/x", "https://b/x", False),
    ],
)
def test_credentials_follow_a_redirect_only_on_one_server(url, target, is_same):
    assert is_same_server(url, target) == is_same
