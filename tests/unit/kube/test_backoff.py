from kube.backoff import backoff


def test_backoff_doubles_up_to_its_cap():
    assert 3 <= backoff(3, 1, 30) <= 4
    assert 22 <= backoff(10_000, 1, 30) <= 30
