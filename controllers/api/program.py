"""The Program object."""

from pydantic import Field

from controllers.api.flux import Artifact
from fileserver.language import Project
from kube.conditions import Conditions
from kube.schema import Int64, Model, OpenModel


class ProgramStatus(Model):
    """What the controller has published."""

    observed_generation: Int64 | None = Field(None, description="The generation last examined.")
    artifact: Artifact | None = None
    conditions: Conditions | None = Field(
        None, description="Ready, with ArtifactInStorage when it is true and Stalled when not."
    )
    last_handled_reconcile_at: str | None = Field(
        None, description="The value of the reconcile.fluxcd.io/requestedAt annotation last seen."
    )


class Program(OpenModel):
    """A Pulumi project, published as a Flux-compatible artifact."""

    program: Project | None = None
    files: dict[str, str] | None = Field(
        None, description="Further files to put beside Pulumi.yaml: text by relative path."
    )
    # Without this default, kstatus would take a Program that nobody has examined for current.
    status: ProgramStatus | None = Field(
        None, json_schema_extra={"default": {"observedGeneration": -1}}
    )
