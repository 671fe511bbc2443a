"""Which of a source's omissions a project needs, on a new agent and on a warm one."""

import json
import os
import threading
from functools import partial

import pytest

from agent.engine.loading import Loader, SourceFiles
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.git.access import Access
from agent.git.checkout import Checkout
from agent.proto import workspace_pb2 as api
from controllers.stack.rules.workspace.omissions import refusal_for
from tests.support.agent import ServedAgent
from tests.support.commands import flumi
from tests.support.git import LFS_POINTER
from tests.support.projects import project
from tests.support.tarballs import link, tarball


def in_app(files):
    return {f"app/{name}": text for name, text in files.items()}


@pytest.fixture
def omissions(repository, target):
    """Commits a project in the folder app, and returns a function that loads it."""

    def commit(files=None, **settings):
        revision = repository.commit(in_app(project(**settings)) | (files or {}))
        checkout = Checkout(repository.url, revision, Access(), print)
        checkout.into(target)
        session = Session(Workspace(target, "app", version="unused"), threading.Event())
        loader = Loader()

        def load(paths=None, unread=()):
            source = SourceFiles(
                checkout.identity, "app", partial(checkout.stage, target=target), paths
            )
            loader.load(session, source, None, (), (), install=False)
            return loader.omissions(source, unread)

        return load

    return commit


def needed(omissions):
    return {each.path for each in omissions if each.is_needed}


def test_only_what_is_among_the_projects_own_files_is_needed(repository, omissions):
    for name in ("app/vendor", "app2", "lib/vendor"):
        repository.submodule(name)
    found = omissions({"a.png": LFS_POINTER}, packages={"parts": "../lib@1.0.0"})()
    assert [(each.path, each.is_needed) for each in found] == [
        ("app/vendor", True),
        ("lib/vendor", True),
        ("a.png", False),
        ("app2", False),
    ]


def test_a_program_that_lies_in_a_submodule_needs_it(repository, omissions):
    repository.submodule("vendor")
    assert needed(omissions(main="../vendor/program")()) == {"vendor"}


def test_a_link_of_the_project_makes_its_whole_way_needed(repository, omissions):
    for name in ("inside", "shared/below", "other"):
        repository.submodule(name)
    repository.link("app/one", "../inside/file")
    repository.link("app/two", "../shared")
    repository.link("shared/onwards", "../logo.png")
    repository.link("not-used", "other")
    load = omissions({"logo.png": LFS_POINTER})
    assert needed(load()) == {"inside", "shared/below", "logo.png"}
    assert needed(load(unread=["/app/two"])) == {"inside"}


def test_paths_adds_to_what_is_needed_and_never_takes_away(repository, omissions):
    repository.submodule("lib/vendor")
    load = omissions({"app/a.png": LFS_POINTER, "lib/b.png": LFS_POINTER})
    for paths, more in {
        ("!*.png",): set(),
        ("/lib", "!*.png"): {"lib/vendor", "lib/b.png"},
        ("vendor/",): {"lib/vendor"},
        ("/lib/vendor/src/*.py",): {"lib/vendor"},
        ("/lib/**/*.py",): {"lib/vendor"},
        ("/lib/*.py",): set(),
    }.items():
        assert needed(load(paths)) == {"app/a.png", *more}, paths


def test_unread_paths_count_anew_at_each_load(repository, omissions):
    repository.submodule("app/theme")
    load = omissions({"app/a.png": LFS_POINTER, "app/b.png": LFS_POINTER})
    assert needed(load(unread=["theme/", "*.png", "!b.png"])) == {"app/b.png"}
    assert len(load()) == 3


def test_the_needed_ones_are_among_the_twenty_that_are_reported(omissions):
    files = {f"a/{number}": LFS_POINTER for number in range(30)}
    found = omissions(files | {"app/z": LFS_POINTER})()
    assert (len(found), found[0].path) == (20, "app/z")


def test_the_stalls_advice_lets_any_name_through(omissions):
    names = ("a\\b", "[id]*.png ", "line\nbreak", os.fsdecode(b"latin-\xe9"), "é" * 120 + "/x" * 70)
    load = omissions(in_app(dict.fromkeys(names, LFS_POINTER)))
    message = refusal_for(load()).message.encode().decode()
    patterns = json.loads(message.partition("them, add ")[2].removesuffix(" to spec.unreadPaths"))
    assert all(pattern.isprintable() and len(pattern) <= 250 for pattern in patterns)
    assert load(unread=patterns) == []


@pytest.mark.parametrize("kind", ["git", "artifact"])
def test_a_new_agent_and_a_warm_one_report_the_same(
    kind, repository, serve_artifact, target, pulumi_env, cleanup
):
    whole = project()
    lacking = whole | {"logo.png": LFS_POINTER}
    if kind == "git":
        second = {"url": repository.url, "commit": repository.commit(whole)}
        repository.link("out", "..")
        first = second | {"commit": repository.commit(lacking)}
        flags = (f"--git-url={repository.url}", f"--git-revision={first['commit']}")
    else:
        contents = (tarball(lacking, link("out", "..")), whole)
        served = (serve_artifact(content) for content in contents)
        first, second = ({"url": url, "digest": digest} for url, digest in served)
        flags = (f"--flux-url={first['url']}", f"--flux-digest={first['digest']}")
    flumi("agent", "init", "-t", target, *flags)
    agent = ServedAgent(target, pulumi_env, cleanup, "--skip-install")
    reports = [
        needed(agent.Load(api.LoadRequest(**{kind: source})).omissions)
        for source in (first, second, first)
    ]
    assert reports == [{"logo.png", "out"}, set(), {"logo.png", "out"}]
