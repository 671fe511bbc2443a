"""The rule of every search field."""


def matches(search: str, *texts: str) -> bool:
    """True if each word of the search occurs in one of the texts, in upper or lower case."""
    joined = "\n".join(texts).casefold()
    return all(word in joined for word in search.casefold().split())
