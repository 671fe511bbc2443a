"""The part of a Stack's spec that sets the options of each Pulumi run."""

from typing import Any

from controllers.api.markers import ignored
from kube.schema import OpenModel, optional


class RunOptions(OpenModel):
    """Options for each Pulumi run. They match the `pulumi` flags of the same names."""

    message: str | None = optional(
        "Message to record in the Pulumi stack's history. Default: the reason why the run started."
    )
    parallel: int | None = optional(
        "Number of resource operations that Pulumi may run at once. Default: Pulumi's default.",
        ge=0,
        le=2**31 - 1,
    )
    replace: list[str] | None = optional(
        "URNs of resources to replace in an update or preview. Default: none."
    )
    target: list[str] | None = optional(
        "URNs of the only resources to update or preview. With this field, a destroy stalls until a"
        " person decides. Default: the Stack's spec.targets."
    )
    target_dependents: bool | None = optional(
        "Also update or preview the resources that depend on the targets. Default: the Stack's"
        " spec.targetDependents."
    )
    expect_no_changes: bool | None = optional(
        "Fail an update or preview if it has any changes. Default: false."
    )
    refresh: bool | None = optional(
        "Refresh the stack's state as part of each update, preview and destroy. Default: the"
        " Stack's spec.refresh for an update or preview, and false for a destroy."
    )
    continue_on_error: bool | None = optional(
        "Continue an update or destroy with the other resources after one fails. Default: false."
    )
    remove: bool | None = optional(
        "After a destroy, also delete the Pulumi stack from the backend. Default: false."
    )
    run_program: bool | None = optional(
        "Run the Pulumi program before each refresh, drift check and destroy. Default: the Stack's"
        " spec.runProgram."
    )
    type: str | None = optional(
        "If set, it must be up, or preview if the Stack's spec.preview is true."
    )
    stack_name: str | None = optional("If set, it must equal the Stack's spec.stack.")
    workspace_name: str | None = optional("If set, it must equal the Stack's name.")
    ttl_after_completed: Any = ignored()


class UpdateTemplate(OpenModel):
    """Options for each Pulumi update, preview or destroy of this Stack."""

    spec: RunOptions | None = None
    api_version: Any = ignored()
    kind: Any = ignored()
    metadata: Any = ignored()
    status: Any = ignored()
