"""The manager's policy packs lie where no Stack can put its own files."""

import pytest

from controllers.stack.pod.policy_packs import hidden_by, parse_packs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[{path: policy}]", "0.path: it must be absolute"),
        ("[{path: /opt/../share/workspace/policy}]", "outside /share"),
        ("[{path: /a, confg: {}}]", "only the keys path and config"),
        ("[{config: {}}]", "0.path: Field required"),
        ("path: /a", "the top level"),
    ],
)
def test_a_wrong_setting_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_packs(text)


@pytest.mark.parametrize(
    ("mount", "hides"),
    [("/opt", True), ("//opt/packs/", True), ("/opt/packs/rules.py", True), ("/opt/pack", False)],
)
def test_a_volume_may_not_hide_a_pack(mount, hides):
    container = {"volumeMounts": [{"mountPath": mount}]}
    assert bool(hidden_by(container, parse_packs("[{path: /opt/packs}]"))) == hides
