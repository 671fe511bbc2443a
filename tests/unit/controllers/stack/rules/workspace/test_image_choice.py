"""Which image a project runs in."""

from dataclasses import replace

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model import actions
from controllers.stack.model.observation import Installation
from controllers.stack.model.results import Failure
from controllers.stack.model.workspace_defaults import WorkspaceDefaults
from controllers.stack.pod.images import PULUMI_IMAGE
from controllers.stack.rules.decide import decide
from tests.support.commands import ROOT
from tests.support.observations import SETTINGS, after, loaded, observe, shown, stack

PULUMIS = f"{PULUMI_IMAGE}-nonroot"


def after_load(toolchain, lacks_programs, images=None, recorded=None, **workspace):
    settings = replace(SETTINGS, defaults=WorkspaceDefaults(images=images or {}))
    subject = stack("s", {"toolchain": recorded}, workspaceTemplate={"spec": workspace})
    seen = observe(subject, installation=Installation(settings, 300))
    return after(loaded(seen, toolchain=toolchain, lacks_programs=lacks_programs))


def main_container(seen):
    return decide(seen._replace(pod=None, last_action=None)).action.manifest["spec"]["containers"][
        0
    ]


@pytest.mark.parametrize(
    ("toolchain", "lacks_programs", "images", "image"),
    [
        ("yaml", False, {"default": "mirror"}, "flumi"),
        ("python", False, {}, "flumi"),
        ("python", False, {"python": "ours"}, "ours"),
        ("nodejs", False, {}, "flumi"),
        ("nodejs", True, {}, PULUMIS),
        ("uv", True, {"python": "ours"}, PULUMIS),
        ("go", True, {"default": "mirror"}, "mirror"),
        ("go", True, {"default": "mirror", "go": "ours"}, "ours"),
    ],
)
def test_the_toolchain_selects_the_image(toolchain, lacks_programs, images, image):
    assert main_container(after_load(toolchain, lacks_programs, images))["image"] == image


def test_the_small_pod_is_replaced_before_the_stack_is_touched():
    seen = after_load("nodejs", True)
    assert (seen.stack.status.toolchain, seen.stack.status.last_update) == ("nodejs", None)
    assert isinstance(decide(seen).action, actions.DeletePod)
    assert "imagePullPolicy" not in main_container(seen)


def test_the_large_image_stays_until_the_project_needs_it_no_longer():
    assert isinstance(
        after_load("nodejs", False, recorded="nodejs").last_action.action, actions.SelectStack
    )
    assert main_container(after_load("go", False, recorded="nodejs"))["image"] == PULUMIS
    assert main_container(after_load("yaml", False, recorded="nodejs"))["image"] == "flumi"


def test_a_stacks_own_image_keeps_its_pod():
    assert isinstance(decide(after_load("go", True, image="own")).action, actions.Connect)


def test_the_baseline_profile_gets_the_image_that_runs_as_root():
    seen = after_load("go", True, securityProfile="baseline")
    assert main_container(seen)["image"] == PULUMI_IMAGE


def after_a_missing_toolchain(status=None, images=None, **workspace):
    settings = replace(SETTINGS, defaults=WorkspaceDefaults(images=images or {}))
    subject = stack("s", status, workspaceTemplate={"spec": workspace})
    seen = loaded(observe(subject, installation=Installation(settings, 300)))
    return after(seen, Failure(Reason.RUNTIME_MISSING, "no node", "nodejs"))


@pytest.mark.parametrize(
    ("images", "image"), [({}, PULUMIS), ({"nodejs": "node alone", "default": "all"}, "all")]
)
def test_a_second_toolchain_gets_the_image_with_every_runtime(images, image):
    seen = after(after_a_missing_toolchain(images=images))
    assert shown(decide(seen))[0] == "Reconciling"
    assert main_container(seen._replace(now=seen.now + 10))["image"] == image


@pytest.mark.parametrize(
    "given", [{"image": "own"}, {"status": {"discoveredToolchain": "go"}}], ids=["own", "largest"]
)
def test_a_second_toolchain_stalls_if_no_other_image_is_left(given):
    seen = after(after_a_missing_toolchain(**given))
    assert shown(decide(seen))[:2] == ("Stalled", "RuntimeMissing")


def test_both_images_have_one_version_of_pulumi():
    assert PULUMI_IMAGE.replace(":", "-base:") in (ROOT / "Dockerfile").read_text()


def test_a_misspelt_toolchain_is_refused():
    with pytest.raises(ValueError, match=r"images\.node.*one of yaml, python"):
        WorkspaceDefaults.parse("images: {node: a}")
