"""The typed model of the Program kind."""

from pydantic import Field

from controllers.api.flux import Artifact
from fileserver.language import ProjectFile
from kube.conditions import Conditions
from kube.schema import Int64, Model, OpenModel


class ProgramStatus(Model):
    """The Program's state, as the controller last observed and published it."""

    observed_generation: Int64 | None = Field(
        None,
        description="Generation of the Program that the controller last examined. It is -1 until"
        " the controller has seen the Program.",
    )
    artifact: Artifact | None = None
    conditions: Conditions | None = Field(
        None,
        description="Conditions of the Program. Ready and ArtifactInStorage are True while its"
        " artifact is served. If the Program is invalid, Ready is False and Stalled is True.",
    )
    last_handled_reconcile_at: str | None = Field(
        None,
        description="Last value of the reconcile.fluxcd.io/requestedAt annotation that the"
        " controller handled.",
    )


class ProgramSchema(OpenModel):
    """A Pulumi project, published as a Flux-compatible artifact."""

    program: ProjectFile | None = None
    files: dict[str, str] | None = Field(
        None,
        description="More files to put in the artifact. Each key is a path relative to Pulumi.yaml,"
        " and each value is the file's text.",
    )
    # Without this default, kstatus would report a Program as current before the controller has seen
    # it.
    status: ProgramStatus | None = Field(
        None, json_schema_extra={"default": {"observedGeneration": -1}}
    )
