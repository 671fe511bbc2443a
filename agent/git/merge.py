"""Makes the commit that merging a commit into its base would give.

dulwich's own merge needs the package merge3, which is under the GPL, so flumi does not use it.
This merge gives up whenever its tree might differ from git's. It runs no merge driver.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator

from dulwich.object_store import DiskObjectStore
from dulwich.objects import Commit, ObjectID

from agent.git.merge_limits import Budget, Unmergeable
from agent.git.merge_trees import TreeMerge
from agent.git.objects import commit_and_tree, parents_of

_AUTHOR = b"flumi <flumi@flumi.invalid>"
_STEPS_PER_COMMIT = 150


def merge(
    store: DiskObjectStore, base: ObjectID, commit: ObjectID, pause: Callable[[float], None]
) -> ObjectID:
    """Return a commit that has the changes of both, or raise `Unmergeable`.

    That is `commit` itself if `base` is in its history. The store must have both histories.
    """
    budget = Budget(pause)
    fork = _merge_base(store, base, commit, budget)
    if fork == base:
        return commit
    if fork == commit:
        raise Unmergeable("its base already has it")
    old, ours, theirs = (commit_and_tree(store, each)[1] for each in (fork, base, commit))
    merged = Commit()
    merged.tree = TreeMerge(store, budget).run(old, ours, theirs)
    merged.parents = [base, commit]
    # With a fixed author and time, every pod makes the same commit.
    merged.author = merged.committer = _AUTHOR
    merged.author_time = merged.commit_time = 0
    merged.author_timezone = merged.commit_timezone = 0
    merged.message = b"Merge " + commit[:12] + b"\n"
    store.add_object(merged)
    return merged.id


def _merge_base(
    store: DiskObjectStore, base: ObjectID, commit: ObjectID, budget: Budget
) -> ObjectID:
    """Return the one common ancestor that is in the history of no other.

    This reads no dates, since they may be malformed or out of order.
    """

    def read_parents(child: ObjectID) -> list[ObjectID]:
        budget.spend(_STEPS_PER_COMMIT)
        return parents_of(store, child)

    history: dict[ObjectID, list[ObjectID]] = {}
    for ancestor, parents in _walk([commit], read_parents):
        if ancestor == base:
            return base
        history[ancestor] = parents
    from_base = _walk([base], lambda child: [] if child in history else read_parents(child))
    common = {ancestor for ancestor, _ in from_base if ancestor in history}
    older = {parent for ancestor in common for parent in history[ancestor]}
    common.difference_update(ancestor for ancestor, _ in _walk(older, history.__getitem__))
    if not common:
        raise Unmergeable("it has no history in common with its base")
    if len(common) > 1:
        raise Unmergeable("it has several merge bases, which flumi cannot merge")
    return common.pop()


def _walk(
    starts: Collection[ObjectID], parents_for: Callable[[ObjectID], list[ObjectID]]
) -> Iterator[tuple[ObjectID, list[ObjectID]]]:
    """Yield those commits and their ancestors, each with its parents. The nearest come first."""
    seen = set(starts)
    waiting = deque(starts)
    while waiting:
        commit = waiting.popleft()
        parents = parents_for(commit)
        yield commit, parents
        for parent in parents:
            if parent not in seen:
                seen.add(parent)
                waiting.append(parent)
