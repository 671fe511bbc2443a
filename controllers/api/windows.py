"""The times at which updates and destroys may start: a Stack's windows, and the Freeze object."""

from typing import Literal

from pydantic import Field

from kube.objects import Resource
from kube.schema import Model, OpenModel, optional

FREEZES = Resource("pulumi.com", "v1", "freezes", "Freeze")
MAX_WINDOWS = 20


class PeriodFields(Model):
    """The fields that say when a window or a freeze applies. All that are set have to hold."""

    schedule: str | None = optional(
        "When it begins, as five cron fields, such as `0 18 * * FRI`. It needs a duration."
    )
    duration: str | None = optional(
        "How long it lasts after each time in the schedule, on the local clock, such as 62h."
    )
    start: str | None = optional(
        "It does not apply before this time, such as 2027-12-23 or 2027-12-23T18:00."
    )
    end: str | None = optional(
        "It does not apply from this time on. A date alone means the beginning of that day."
    )
    time_zone: str | None = optional(
        "The time zone of the other fields, such as Europe/Berlin. Default: UTC."
    )


class WindowSpec(PeriodFields, OpenModel):
    """A time at which an update or a destroy may start, or may not."""

    name: str = Field(min_length=1, max_length=63, description="The name that the status shows.")
    type: Literal["Allow", "Deny"] = Field(
        description="Nothing starts during a Deny window. If there are Allow windows, nothing"
        " starts outside them either."
    )


class LabelRequirement(Model):
    """A condition on one label."""

    key: str = Field(description="The label's key.")
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = Field(
        description="How the label relates to the values."
    )
    values: list[str] | None = optional("The values, for In and NotIn.")


class LabelSelector(Model):
    """The labels of the Stacks to freeze. Default: all Stacks."""

    match_labels: dict[str, str | None] | None = optional("Labels that a Stack must all have.")
    match_expressions: list[LabelRequirement] | None = optional("Conditions that must all hold.")


class FreezeSpec(PeriodFields):
    """Which Stacks are frozen, and when. Without any time, they are until the Freeze is deleted."""

    namespaces: list[str] | None = optional("The namespaces of the Stacks. Default: all.")
    selector: LabelSelector | None = None
    reason: str | None = optional("Words for the status of each Stack that waits.", max_length=500)


class FreezeSchema(Model):
    """A Deny window for every Stack that it selects, in any namespace."""

    spec: FreezeSpec
