"""Which previews get the pods that --max-previews allows."""

from controllers.stack.previews.queue import PreviewQueue
from kube.objects import ObjectKey


def key(text):
    return ObjectKey(*text.split("/"))


def chosen(limit, *waiting, running=()):
    """Each waiting preview is its name, its Stack and its rank."""
    queue = PreviewQueue(limit, [], wake=lambda _: None)
    for stack in running:
        queue.start(key(f"{stack}-running"), key(stack), key(f"{stack}-pod"))
    for name, stack, rank in waiting:
        queue.add(key(name), key(stack), rank)
    return [name for name, *_ in waiting if queue.has_turn(key(name))]


def test_each_stack_has_one_at_a_time():
    waiting = [("a/1", "a/x", 1), ("a/2", "a/x", 1), ("a/3", "a/y", 1), ("a/4", "a/z", 1)]
    assert chosen(9, *waiting, running=["a/z"]) == ["a/1", "a/3"]


def test_a_lower_rank_goes_before_a_longer_wait():
    assert chosen(1, ("a/old", "a/x", 2), ("a/new", "a/y", 0)) == ["a/new"]


def test_a_namespace_without_a_pod_goes_first():
    assert chosen(2, ("a/1", "a/x", 1), ("b/1", "b/x", 1), running=["a/z"]) == ["b/1"]


def test_none_starts_at_the_limit():
    assert chosen(1, ("a/1", "a/x", 0), running=["b/z"]) == []
