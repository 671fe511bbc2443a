"""spec.pullRequests has to say which credentials previews get, and finds the forge by itself."""

import pytest

from tests.support.observations import stack

SAME = {"sameCredentials": True}
TOKEN = {"token": {"name": "forge", "key": "token"}}


def spec_with(settings, url="https://git.example.com/a/b", **more):
    return stack(pullRequests=settings, **{"projectRepo": url, "branch": "main"} | more).spec


@pytest.mark.parametrize(
    ("forge", "url", "given", "api", "path"),
    [
        ("GitHub", "https://github.com/Team/App.git", None, "https://api.github.com", "team/app"),
        ("GitHub", "git@github.com:team/app.git", None, "https://api.github.com", "team/app"),
        ("GitHub", "https://u:p@ghe.test/team/app/", None, "https://ghe.test/api/v3", "team/app"),
        ("GitLab", "ssh://git@lab.test:2222/a/b/c.git", None, "https://lab.test/api/v4", "a/b/c"),
        ("GitLab", "https://x.test/lab/a/b", "https://x.test/lab/api/v4/", None, "a/b"),
        ("Gitea", "http://x.test:3000/tea/a/b.git", None, "http://x.test:3000/tea/api/v1", "a/b"),
    ],
)
def test_the_api_follows_from_the_repositorys_url(forge, url, given, api, path):
    spec = spec_with(SAME | TOKEN | {"forge": forge, "apiURL": given}, url)
    assert spec.previews.forge.repository == (forge, api or given.rstrip("/"), path)


@pytest.mark.parametrize(
    ("settings", "more", "problem"),
    [
        ({}, {}, "needs serviceAccountName, or sameCredentials: true"),
        ({"sameCredentials": False}, {}, "needs serviceAccountName"),
        (SAME | {"serviceAccountName": "a"}, {}, "sameCredentials rules out"),
        ({"serviceAccountName": "a", "secrets": {"b": "No Name"}}, {}, "is not a valid name"),
        (SAME | {"forge": "Gitea"}, {}, "needs a forge and a token, or neither"),
        (SAME | TOKEN | {"forge": "Gitea"}, {"branch": None, "commit": "a" * 40}, "and a branch"),
        (SAME | {"apiURL": "https://user:word@x.test/api"}, {}, "without a login"),
        (SAME | {"apiURL": "http://x.test/api"}, {}, "must be an HTTPS URL"),
        (SAME | {"showValue": True}, {}, "showValues"),
    ],
)
def test_a_mistake_is_named(settings, more, problem):
    assert problem in spec_with(settings, **more).problem


def test_it_is_no_edit_of_what_runs():
    assert spec_with(SAME).digest == spec_with(None).digest
