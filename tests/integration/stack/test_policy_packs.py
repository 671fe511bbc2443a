"""Policy packs that a platform team sets, and those that bring dependencies."""

import sysconfig
import zipfile

import pytest

from tests.support import install
from tests.support.agent import write_files
from tests.support.downloads import wheel_metadata
from tests.support.notes import PYTHON_ENV
from tests.support.policy_pack import POLICY_PACK
from tests.support.stacks import literals, stacks_in

pytestmark = pytest.mark.long

FORBID_ONE = {"no-word": {"word": "one"}}


def test_a_stack_cannot_turn_off_the_charts_packs(cluster, tmp_path):
    pack = str(write_files(tmp_path / "image", POLICY_PACK) / "policy")
    packs = [{"path": pack, "config": FORBID_ONE}]
    with (
        install.managed_namespace(cluster, policyPacks=packs) as namespace,
        stacks_in(namespace, tmp_path) as stacks,
    ):
        program = stacks.program("one")
        disabled = [{"path": pack, "config": {"all": "disabled"} | FORBID_ONE}]
        name = stacks.create(program, envRefs=literals(PYTHON_ENV), policyPacks=disabled)
        stacks.reason(name, "PolicyViolated", "file: the policy no-word is violated")
        assert stacks.content(program) is None

        mount = {"name": "pulumi", "volumeMounts": [{"name": "own", "mountPath": pack}]}
        pod = {"containers": [mount], "volumes": [{"name": "own", "emptyDir": {}}]}
        stacks.edit(name, workspaceTemplate={"spec": {"podTemplate": {"spec": pod}}})
        stacks.reason(name, "SpecInvalid", "it would hide the policy pack")


def test_a_pack_in_the_source_gets_its_dependencies(stacks):
    # The .pth file lends the pod this environment's policy SDK, so no index is needed.
    content = {
        "rules.py": POLICY_PACK["policy/__main__.py"],
        "sdk.pth": sysconfig.get_path("purelib"),
    }
    for package, files in {"rules": content, "setuptools": {}, "wheel": {}}.items():
        with zipfile.ZipFile(stacks.folder / f"{package}-1-py3-none-any.whl", "w") as wheel:
            for path, text in (wheel_metadata(package) | files).items():
                wheel.writestr(path, text)
    program = stacks.program("one")
    files = {
        "policy/PulumiPolicy.yaml": "runtime: {name: python, options: {virtualenv: venv}}",
        "policy/requirements.txt": "rules",
        "policy/__main__.py": "import rules",
    }
    stacks.namespace.patch(program, files=files)
    pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(stacks.folder), "PYTHONUNBUFFERED": "1"}
    packs = [{"path": "policy", "config": FORBID_ONE}]
    name = stacks.create(program, envRefs=literals(pip), policyPacks=packs)
    stacks.reason(name, "PolicyViolated")

    stacks.edit(name, policyPacks=[{"path": "misspelt"}])
    stacks.reason(name, "SettingRefused", "the source has no policy pack at 'misspelt'")
    assert stacks.content(program) is None
