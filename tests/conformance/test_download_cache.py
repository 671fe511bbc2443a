"""With the real Pulumi, pip and npm, a project's second pod downloads nothing."""

import pytest

from tests.support.downloads import Registry, install_in_a_new_pod

INSTALLED = {
    "python": "venv/lib/*/site-packages/pulumi_thing",
    "nodejs": "node_modules/thing/package.json",
}


@pytest.mark.parametrize("runtime", INSTALLED)
def test_the_second_pod_gets_its_package_and_plugin_from_the_cache(
    runtime, pulumi_env, tmp_path, cleanup
):
    registry = Registry(cleanup)
    _, first = install_in_a_new_pod(registry, runtime, pulumi_env, tmp_path)
    assert sum("thing" in name for name in first) == 2
    pod, second = install_in_a_new_pod(registry, runtime, pulumi_env, tmp_path)
    assert second == []
    assert list((pod / "workspace").glob(INSTALLED[runtime]))
    assert (
        pod / "home/.pulumi/plugins/resource-thing-v1.0.0/pulumi-resource-thing"
    ).read_text() == "a"
