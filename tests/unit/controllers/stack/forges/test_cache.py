from controllers.stack.forges.cache import BoundedCache


def test_the_least_recently_used_value_goes_first():
    cache = BoundedCache(250)
    cache.put("a", "a" * 100)
    cache.put("b", "b" * 100)
    cache.get("a")
    cache.put("c", "c" * 100)
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


def test_a_value_that_is_too_large_replaces_only_its_own_key():
    cache = BoundedCache(250)
    cache.put("a", "old")
    cache.put("b", "other")
    cache.put("a", "x" * 300)
    assert [cache.get("a"), cache.get("b")] == [None, "other"]
