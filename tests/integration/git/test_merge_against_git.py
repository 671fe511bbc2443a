"""Whenever flumi merges random changes, real git merges them too, and gives the same tree."""

import os
import random
import subprocess

import pytest
from dulwich.index import commit_tree
from dulwich.objects import Blob, Commit
from dulwich.repo import Repo

from agent.git.merge import merge
from agent.git.merge_limits import Unmergeable
from agent.git.objects import commit_and_tree
from tests.support.git import GIT_ENV

SEED = int(os.environ.get("FLUMI_MERGE_SEED", "1"))
CASES = int(os.environ.get("FLUMI_MERGE_CASES", "150"))
FILE = 0o100644
PATHS = ("a", "b", "a/x", "a.b", "d/x", "d/y", "d/e/x", "d/e/y", "f/x", "f/y", "f/e/x", "d")


@pytest.fixture
def merges(repository):
    """Returns a function that says whether flumi merges, and checks the tree against git's."""
    with Repo(repository.folder) as repo:
        store = repo.object_store

        def commit(files, message, *parents):
            entries = []
            for path, (mode, lines) in files.items():
                blob = Blob.from_string("".join(lines).encode())
                store.add_object(blob)
                entries.append((path.encode(), blob.id, mode))
            made = Commit()
            made.tree = commit_tree(store, entries)
            made.parents = list(parents)
            made.author = made.committer = b"A <a@example.com>"
            made.author_time = made.commit_time = made.author_timezone = made.commit_timezone = 0
            made.message = message
            store.add_object(made)
            return made.id

        def compare(old, ours, theirs):
            fork = commit(old, b"old")
            sides = (commit(ours, b"ours", fork), commit(theirs, b"theirs", fork))
            try:
                merged = merge(store, *sides, lambda _: None)
            except Unmergeable:
                return False
            command = ("git", "-C", repository.folder, "merge-tree", "--write-tree", *sides)
            done = subprocess.run(command, env=os.environ | GIT_ENV, capture_output=True)
            tree = commit_and_tree(store, merged)[1]
            assert (done.returncode, done.stdout.strip()) == (0, tree), (old, ours, theirs)
            return True

        yield compare


def one_file(*versions):
    return [{"Pulumi.yaml": (FILE, lines)} for lines in versions]


def random_lines(chance, count, unique_share):
    return [
        f"{chance.random()}\n" if chance.random() < unique_share else chance.choice("abc") + "\n"
        for _ in range(count)
    ]


def edited(chance, lines, unique_share=0.5):
    lines = list(lines)
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(lines))
        part = slice(start, start + chance.randint(0, 5))
        taken = lines[part]
        kind = chance.choice(["replace", "move", "copy"])
        if kind == "replace":
            lines[part] = random_lines(chance, chance.randint(0, 3), unique_share)
            continue
        if kind == "move":
            del lines[part]
        place = chance.randint(0, len(lines))
        lines[place:place] = taken
    if lines and chance.random() < 0.1:
        lines[-1] = lines[-1].rstrip()
    return lines


@pytest.mark.parametrize("unique_share", [0.15, 0.5, 0.9])
def test_edits_among_repeated_lines(merges, unique_share):
    chance = random.Random(SEED)
    merged = 0
    for _ in range(CASES):
        old = random_lines(chance, chance.randint(5, 60), unique_share)
        sides = [edited(chance, old, unique_share) for _ in range(2)]
        merged += merges(*one_file(old, *sides))
    assert merged > CASES / 30


def rearranged(chance, files):
    files = dict(files)
    for _ in range(chance.randint(1, 3)):
        path = chance.choice(PATHS)
        mode, lines = files.get(path, (FILE, random_lines(chance, 20, 1)))
        match chance.choice(["edit", "edit", "mode", "remove", "rename", "rename folder"]):
            case "edit":
                put(files, path, (mode, edited(chance, lines)))
            case "mode":
                put(files, path, (chance.choice([0o100755, 0o120000]), lines))
            case "remove":
                files.pop(path, None)
            case "rename":
                files.pop(path, None)
                put(files, chance.choice(PATHS), (mode, lines))
            case "rename folder":
                folder = chance.choice(["d/", "d/e/", "f/"])
                for name in [name for name in files if name.startswith(folder)]:
                    put(files, name.replace(folder, "g/", 1), files.pop(name))
    return files


def put(files, path, file):
    """Add the file, and remove the files that are in its way."""
    for name in list(files):
        if name.startswith(f"{path}/") or path.startswith(f"{name}/"):
            del files[name]
    files[path] = file


def test_added_removed_and_renamed_files(merges):
    chance = random.Random(SEED)
    merged = 0
    for _ in range(CASES):
        old = {}
        for path in chance.sample(PATHS, 7):
            put(old, path, (FILE, random_lines(chance, 20, 1)))
        shared = rearranged(chance, old) if chance.random() < 0.3 else old
        merged += merges(old, rearranged(chance, shared), rearranged(chance, shared))
    assert merged > CASES / 5


def resource(name, size=1):
    body = f"    type: demo:Disk\n    properties:\n      zone: a\n      size: {size}\n"
    return f"  {name}:\n{body}"


def program(resources):
    return ["name: demo\nruntime: yaml\nresources:\n", *resources, "outputs: {}\n"]


def test_edits_of_resources_that_are_not_neighbours_do_merge(merges):
    chance = random.Random(SEED)
    old = [resource(f"disk{number}") for number in range(12)]

    def changed(number):
        edits = [resource(f"disk{number}", 2), "", old[number] + resource(f"new{number}")]
        return program([*old[:number], chance.choice(edits), *old[number + 1 :]])

    for _ in range(CASES // 3):
        first = chance.randrange(10)
        sides = [changed(first), changed(chance.randrange(first + 2, 12))]
        chance.shuffle(sides)
        assert merges(*one_file(program(old), *sides)), sides
