"""The StackDiff object, which has the values of one run's changes.

It is a kind of its own so that RBAC can keep it from those who may read the run's record.
"""

from typing import Annotated

from pydantic import Field

from kube.objects import Resource
from kube.schema import Model

STACK_DIFFS = Resource("pulumi.com", "v1", "stackdiffs", "StackDiff")


class StackDiff(Model):
    """The old and new values in the StackRun of the same name. It is deleted with that record."""

    diff: Annotated[str, Field(json_schema_extra={"format": "byte"})] = Field(
        description="The steps with their values, as JSON, compressed with gzip. Secrets are"
        " masked. See `flumi plan --run`."
    )
