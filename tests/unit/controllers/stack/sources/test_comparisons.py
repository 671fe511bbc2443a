"""What one poll downloads to compare commits for all Stacks of a repository."""

import pytest

from agent.errors import GitRefused, GitUnreachable
from controllers.stack.model.source import Comparison, PathFilter
from controllers.stack.sources.comparisons import PAIRS_PER_POLL, compare


class Remote:
    """Each old commit differs from the new one in the folder `a`, unless it has another answer."""

    def __init__(self, **answers):
        self.answers = answers
        self.asked = []

    def changed_files(self, commits, seconds):
        self.asked.append(commits[0])
        answer = self.answers.get(commits[0], {"a/file"})
        if isinstance(answer, Exception):
            raise answer
        return answer


def of(folder, since="old"):
    return Comparison((since, "new"), PathFilter((folder,), ()))


def test_one_download_answers_for_every_stack():
    remote = Remote()
    assert compare(remote, [of("a"), of("b")], {}) == {of("a"): False, of("b"): True}
    assert remote.asked == ["old"]


def test_an_answer_is_kept_for_as_long_as_a_stack_wants_it():
    remote = Remote()
    assert compare(remote, [of("a")], {of("a"): False, of("b"): True}) == {of("a"): False}
    assert remote.asked == []


@pytest.mark.parametrize("answer", [None, GitRefused("no such commit")])
def test_a_doubt_about_one_commit_leaves_the_others_alone(answer):
    wanted = [of("b", "gone"), of("b")]
    assert list(compare(Remote(gone=answer), wanted, {}).values()) == [False, True]


def test_a_host_that_does_not_answer_is_asked_no_more():
    remote = Remote(first=GitUnreachable("HTTP 429"))
    assert compare(remote, [of("b", "first"), of("b")], {}) == {of("b", "first"): False}
    assert remote.asked == ["first"]


def test_a_poll_compares_few_pairs_and_the_most_wanted_first():
    remote = Remote()
    compare(remote, [*(of("b", str(n)) for n in range(20)), of("b"), of("c")], {})
    assert (remote.asked[0], len(remote.asked)) == ("old", PAIRS_PER_POLL)
