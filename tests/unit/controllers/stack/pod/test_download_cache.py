import pytest

from controllers.stack.model.source import unavailable
from controllers.stack.rules.decide import decide
from tests.support.observations import deployed, observe, shown, stack


def claims_in(seen):
    volumes = decide(seen).action.manifest["spec"]["volumes"]
    return [
        v["persistentVolumeClaim"]["claimName"] for v in volumes if "persistentVolumeClaim" in v
    ]


def test_a_destroy_with_an_empty_project_does_without_the_claim():
    spec = {"downloadCache": {"claimName": "cache"}, "destroyOnFinalize": True}
    assert claims_in(observe(stack(**spec))) == ["cache"]
    deleted = stack(status=deployed(), deleted=True, **spec)
    assert claims_in(observe(deleted, source=unavailable("gone"))) == []


@pytest.mark.parametrize(
    "cache",
    [{"claimName": "other/cache"}, *({"claimName": "a", "maxSize": s} for s in ("5GB", "0"))],
)
def test_a_malformed_cache_is_named(cache):
    assert shown(decide(observe(stack(downloadCache=cache))))[2].startswith("spec.downloadCache.")
