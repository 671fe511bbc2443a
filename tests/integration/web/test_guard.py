"""Who gets an answer from `flumi ui`, and who may change something through it."""

import psutil
import pytest

from tests.support.in_process import error_of
from tests.support.waiting import eventually
from tests.support.web_view import running_view


def test_the_printed_address_signs_in_one_browser_and_another_is_printed(cluster):
    with running_view(env=cluster.sandbox.environment) as view:
        first = view.take_address()
        answer = view.send(first)
        assert (answer.status, answer.headers["Location"]) == (303, f"{view.root}/")
        _, *attributes = answer.headers["Set-Cookie"].split("; ")
        assert set(attributes) == {"HttpOnly", f"Path={view.root}", "SameSite=Lax"}
        assert view.send(first).status == 403
        assert view.sign_in().page("/").status == 200
        listening = [
            s.laddr.ip
            for s in psutil.Process(view.process.pid).net_connections()
            if s.status == "LISTEN"
        ]
        assert listening == ["127.0.0.1"]


@pytest.mark.parametrize(
    "path", ["/", "/graph", "/static/live.js", "/none", "/?token=wrong", "/?token=%C3%A4"]
)
@pytest.mark.parametrize("cookie", [None, "flumi=wrong"])
def test_nothing_is_served_without_the_token(shared_view, path, cookie):
    answer = shared_view.send(shared_view.root + path, Cookie=cookie)
    assert (answer.status, answer.text[:30]) == (403, "This browser is not signed in.")


def test_an_answer_to_a_stranger_does_not_reveal_the_path_of_the_cookie(shared_view):
    answer = shared_view.send("/", Cookie=None)
    assert answer.status == 403
    assert shared_view.root not in answer.body + str(answer.headers)


@pytest.mark.parametrize("header", [{"Host": "rebound.example"}, {"Origin": "http://127.0.0.1:1"}])
def test_a_request_for_another_host_or_from_another_origin_is_refused(shared_view, header):
    assert shared_view.send(f"{shared_view.root}/", **header).status == 403


def test_a_change_needs_a_post_with_its_origin_and_the_forms_token(shared_view, fleet):
    fleet.add("site")
    button = shared_view.page(f"/stacks/{fleet.name}/site").buttons["suspend"]
    target = button["formaction"]
    fields = button["fields"]
    refused = [
        shared_view.send(target, "POST", fields, Origin=None),
        shared_view.send(target, "POST", fields, Origin="null"),
        shared_view.send(target, "POST", fields, Cookie=None),
        shared_view.send(target, "POST", fields | {"form-token": "wrong"}),
        shared_view.send(target, "POST", {"uid": fields["uid"]}),
    ]
    assert [answer.status for answer in refused] == [403] * 5
    assert shared_view.send(f"{target}?uid={fields['uid']}&confirmed=yes").status == 200
    assert "suspend" not in fleet.get("site")["spec"]

    assert shared_view.send(target, "POST", fields).status == 303
    assert fleet.get("site")["spec"]["suspend"] is True


@pytest.mark.parametrize("path", ["/", "/static/live.js", "/none"])
def test_every_answer_forbids_inline_script_frames_and_caching(shared_view, path):
    headers = shared_view.send(shared_view.root + path).headers
    policy = headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)
    assert (headers["Cache-Control"], headers["X-Content-Type-Options"]) == ("no-store", "nosniff")


@pytest.mark.parametrize("address", [":8080", "0.0.0.0:8080", "[::]:8080", "laptop.invalid:8080"])
def test_only_a_loopback_address_is_accepted(address):
    assert "is not a loopback address" in error_of("ui", "--address", address)


def test_the_browser_is_opened_with_the_printed_address(cluster, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    env = cluster.sandbox.environment | {"BROWSER": str(browser)}
    with running_view(env=env, opens_browser=True) as view:
        opened = tmp_path / "opened"
        eventually(lambda: opened.exists() and opened.read_text().strip() == view.sign_in_url)
