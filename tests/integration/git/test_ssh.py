"""Keys and known hosts, against OpenSSH's own server."""

import re
import socket

import pytest

from agent.errors import GitRefused, GitUnreachable
from agent.git import transfer
from agent.git.access import Access
from agent.git.remote import Remote
from agent.git.urls import parse_url
from tests.support.git import git
from tests.support.sshd import SshHost


@pytest.fixture
def sshd(tmp_path, cleanup):
    return SshHost(tmp_path / "ssh", cleanup)


def access_to(sshd, *key_options):
    key = sshd.new_user_key(*key_options)
    return {"GIT_SSH_PRIVATE_KEY": key, "GIT_KNOWN_HOSTS": sshd.known_hosts}


@pytest.mark.parametrize("version_2", [False, True], ids=["v0", "v2"])
@pytest.mark.parametrize("shallow", [False, True], ids=["full", "shallow"])
def test_tips_and_older_commits_are_fetched(
    tmp_path, cleanup, repository, check_out, shallow, version_2
):
    sshd = SshHost(tmp_path / "ssh", cleanup, speaks_version_2=version_2)
    url, access = sshd.url_of(repository), access_to(sshd)
    repository.commit({"text": "two"})
    assert check_out(url, "main", shallow, **access) == "two"
    assert check_out(url, repository.first, shallow, **access) == "one"
    repository.commit({"text": "three"})
    assert check_out(url, "main", shallow, **access) == "three"
    with pytest.raises(GitRefused, match="has no commit"):
        check_out(url, "a" * 40, shallow, **access)


def test_commits_are_compared(tmp_path, cleanup, repository):
    sshd = SshHost(tmp_path / "ssh", cleanup, speaks_version_2=True)
    remote = Remote(parse_url(sshd.url_of(repository)), Access.from_variables(access_to(sshd)))
    commits = repository.first, repository.commit({"other": ""})
    assert remote.changed_files(commits, 20) == {"other"}
    repository.git("config", "uploadpack.allowFilter", "false")
    with pytest.raises(GitRefused, match="cannot leave out the files' contents"):
        remote.changed_files(commits, 20)


def test_an_older_commit_is_fetched_from_a_stock_sshd_beside_an_annotated_tag(
    tmp_path, cleanup, repository, check_out
):
    sshd = SshHost(tmp_path / "ssh", cleanup, speaks_version_2=False)
    repository.commit({"text": "two"})
    repository.git("tag", "--annotate", "--message=release", "v1")
    repository.commit({"text": "three"})
    assert check_out(sshd.url_of(repository), repository.first, **access_to(sshd)) == "one"


def test_an_annotated_tag_needs_no_history_from_a_stock_sshd(
    tmp_path, cleanup, repository, check_out, target
):
    sshd = SshHost(tmp_path / "ssh", cleanup, speaks_version_2=False)
    repository.commit({"text": "two"})
    repository.git("tag", "--annotate", "--message=release", "v1")
    repository.commit({"text": "three"})
    assert check_out(sshd.url_of(repository), "v1", shallow=True, **access_to(sshd)) == "two"
    assert git(target, "rev-list", "--count", "HEAD") == "1"


def test_a_busy_host_may_be_silent_until_the_deadline(sshd, repository, check_out, monkeypatch):
    monkeypatch.setattr(transfer, "CONNECT_SECONDS", 0.5)
    access = access_to(sshd)
    keys = sshd.folder / "authorized_keys"
    keys.write_text(f'command="sleep 1; eval $SSH_ORIGINAL_COMMAND" {keys.read_text()}')
    assert check_out(sshd.url_of(repository), repository.first, **access) == "one"


@pytest.mark.parametrize(
    "flags", [(), ("-t", "rsa", "-b", "2048", "-m", "PEM")], ids=["new", "pem"]
)
def test_a_key_needs_its_passphrase(sshd, repository, check_out, flags):
    url, access = sshd.url_of(repository), access_to(sshd, "hunter2", *flags)
    for wrong in ("", "other"):
        with pytest.raises(GitRefused, match="passphrase is wrong or missing"):
            check_out(url, GIT_PASSWORD=wrong, **access)
    assert check_out(url, GIT_PASSWORD="hunter2", **access) == "one"


def test_files_are_read_as_people_save_them(sshd, repository, check_out):
    access = access_to(sshd)
    access["GIT_KNOWN_HOSTS"] = f"# Our hosts\n\nnonsense\n{sshd.known_hosts}"
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in access.items()}
    assert check_out(sshd.url_of(repository), **saved) == "one"


def test_a_key_that_was_rotated_out_is_refused(sshd, repository, check_out):
    old = access_to(sshd)
    sshd.new_user_key()
    with pytest.raises(GitRefused, match="refuses the SSH key"):
        check_out(sshd.url_of(repository), **old)


def test_an_unknown_host_is_refused_with_its_fingerprint_and_the_fix(sshd, repository, check_out):
    words = rf"not among the known hosts.*{re.escape(sshd.fingerprint)}.*ssh-keyscan -p {sshd.port}"
    with pytest.raises(GitRefused, match=words):
        check_out(sshd.url_of(repository), GIT_SSH_PRIVATE_KEY=sshd.new_user_key())


def test_a_changed_host_key_is_refused(sshd, repository, check_out):
    access = access_to(sshd)
    sshd.rotate_host_key()
    with pytest.raises(GitRefused, match="differs from the known one"):
        check_out(sshd.url_of(repository), **access)


def test_known_hosts_may_come_from_the_installation_or_from_a_file(
    sshd, repository, check_out, monkeypatch, tmp_path
):
    url, key = sshd.url_of(repository), {"GIT_SSH_PRIVATE_KEY": sshd.new_user_key()}
    assert check_out(url, FLUMI_GIT_KNOWN_HOSTS=sshd.known_hosts, **key) == "one"
    (tmp_path / "hosts").write_text(sshd.known_hosts)
    monkeypatch.setenv("SSH_KNOWN_HOSTS", str(tmp_path / "hosts"))
    assert check_out(url, **key) == "one"


def test_a_path_stays_text_for_the_hosts_shell(sshd, check_out, tmp_path):
    url = f"ssh://git@127.0.0.1:{sshd.port}/none';touch {tmp_path}/ran;'"
    with pytest.raises(GitRefused, match="does not appear to be a git repository"):
        check_out(url, **access_to(sshd))
    assert not (tmp_path / "ran").exists()


def test_a_host_that_hangs_is_given_up(sshd, check_out):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"ssh://127.0.0.1:{silent.getsockname()[1]}/a"
        with pytest.raises(GitUnreachable, match=r"not finished its answer within 0\.2 s"):
            check_out(url, "a" * 40, seconds=0.2, **access_to(sshd))
