"""The rules that the filters of all pages share."""

from collections.abc import Iterable

from flumi.cluster.objects import StoredStack


def matches(search: str, *texts: str) -> bool:
    """True if each word of the search occurs in one of the texts, in upper or lower case."""
    joined = "\n".join(texts).casefold()
    return all(word in joined for word in search.casefold().split())


def namespace_choices(stacks: Iterable[StoredStack], chosen: str) -> list[str]:
    """Return the Stacks' namespaces. The chosen one stays in the list after its last Stack goes."""
    return sorted({chosen, *(stack.key.namespace for stack in stacks)} - {""})
