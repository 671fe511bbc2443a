"""Chooses the image in which a project runs, for a Stack that names none. This is pure.

A project's toolchain is known only once a pod has fetched it. So the first pod has flumi's small
image, and the status records a toolchain that needs another one. Only a run shows that a component
or a policy pack needs a second toolchain. Such a Stack gets the image with every runtime.
"""

from collections.abc import Mapping

PULUMI_IMAGE = "pulumi/pulumi:3.277.0"
"""It has every runtime. Pulumi's images for single languages run only as root."""


_IN_FLUMIS_IMAGE = ("yaml", "python")
_MAX_NAME_LENGTH = 100


def toolchain_to_record(
    toolchain: str, lacks_programs: bool, recorded: str | None, images: Mapping[str, str]
) -> str | None:
    """Return the toolchain that selects the pod's image, or None if flumi's own image will do.

    A custom build of that image may have more runtimes.
    """
    needs_another = toolchain not in _IN_FLUMIS_IMAGE and (lacks_programs or recorded)
    return toolchain[:_MAX_NAME_LENGTH] if toolchain in images or needs_another else None


def image_for(toolchain: str | None, images: Mapping[str, str], *, restricted: bool) -> str | None:
    """Return the image for a recorded toolchain, or None for flumi's own."""
    if toolchain is None or (toolchain in _IN_FLUMIS_IMAGE and toolchain not in images):
        return None
    return images.get(toolchain) or image_with_every_runtime(images, restricted=restricted)


def image_with_every_runtime(images: Mapping[str, str], *, restricted: bool) -> str:
    return images.get("default") or (f"{PULUMI_IMAGE}-nonroot" if restricted else PULUMI_IMAGE)
