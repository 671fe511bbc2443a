from agent.proto import automation_pb2 as _automation_pb2
from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Artifact(_message.Message):
    __slots__ = ("url", "digest", "dir", "content")
    URL_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    url: str
    digest: str
    dir: str
    content: bytes
    def __init__(self, url: _Optional[str] = ..., digest: _Optional[str] = ..., dir: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...

class GitCommit(_message.Message):
    __slots__ = ("url", "commit", "dir", "shallow", "access", "merge_into")
    class AccessEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    URL_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    SHALLOW_FIELD_NUMBER: _ClassVar[int]
    ACCESS_FIELD_NUMBER: _ClassVar[int]
    MERGE_INTO_FIELD_NUMBER: _ClassVar[int]
    url: str
    commit: str
    dir: str
    shallow: bool
    access: _containers.ScalarMap[str, str]
    merge_into: str
    def __init__(self, url: _Optional[str] = ..., commit: _Optional[str] = ..., dir: _Optional[str] = ..., shallow: _Optional[bool] = ..., access: _Optional[_Mapping[str, str]] = ..., merge_into: _Optional[str] = ...) -> None: ...

class PathFilter(_message.Message):
    __slots__ = ("patterns",)
    PATTERNS_FIELD_NUMBER: _ClassVar[int]
    patterns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, patterns: _Optional[_Iterable[str]] = ...) -> None: ...

class LoadRequest(_message.Message):
    __slots__ = ("artifact", "empty_project", "git", "in_place", "stack", "config", "environments", "skip_install", "paths", "unread_paths", "policy_packs")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EMPTY_PROJECT_FIELD_NUMBER: _ClassVar[int]
    GIT_FIELD_NUMBER: _ClassVar[int]
    IN_PLACE_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENTS_FIELD_NUMBER: _ClassVar[int]
    SKIP_INSTALL_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    UNREAD_PATHS_FIELD_NUMBER: _ClassVar[int]
    POLICY_PACKS_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    empty_project: _automation_pb2.ProjectInfo
    git: GitCommit
    in_place: bool
    stack: _automation_pb2.SelectStackRequest
    config: _containers.RepeatedCompositeFieldContainer[_automation_pb2.ConfigItem]
    environments: _containers.RepeatedScalarFieldContainer[str]
    skip_install: bool
    paths: PathFilter
    unread_paths: _containers.RepeatedScalarFieldContainer[str]
    policy_packs: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ..., empty_project: _Optional[_Union[_automation_pb2.ProjectInfo, _Mapping]] = ..., git: _Optional[_Union[GitCommit, _Mapping]] = ..., in_place: _Optional[bool] = ..., stack: _Optional[_Union[_automation_pb2.SelectStackRequest, _Mapping]] = ..., config: _Optional[_Iterable[_Union[_automation_pb2.ConfigItem, _Mapping]]] = ..., environments: _Optional[_Iterable[str]] = ..., skip_install: _Optional[bool] = ..., paths: _Optional[_Union[PathFilter, _Mapping]] = ..., unread_paths: _Optional[_Iterable[str]] = ..., policy_packs: _Optional[_Iterable[str]] = ...) -> None: ...

class Omission(_message.Message):
    __slots__ = ("path", "cause", "is_needed")
    PATH_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    IS_NEEDED_FIELD_NUMBER: _ClassVar[int]
    path: str
    cause: str
    is_needed: bool
    def __init__(self, path: _Optional[str] = ..., cause: _Optional[str] = ..., is_needed: _Optional[bool] = ...) -> None: ...

class LoadResult(_message.Message):
    __slots__ = ("project_info", "installed", "backend_url", "backend_is_transient", "program_is_empty", "backend_digest", "location_digest", "state_folder", "toolchain", "missing_programs", "paths_digest", "unmatched_paths", "omissions", "git_tree", "unmerged", "own_paths")
    PROJECT_INFO_FIELD_NUMBER: _ClassVar[int]
    INSTALLED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_URL_FIELD_NUMBER: _ClassVar[int]
    BACKEND_IS_TRANSIENT_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_IS_EMPTY_FIELD_NUMBER: _ClassVar[int]
    BACKEND_DIGEST_FIELD_NUMBER: _ClassVar[int]
    LOCATION_DIGEST_FIELD_NUMBER: _ClassVar[int]
    STATE_FOLDER_FIELD_NUMBER: _ClassVar[int]
    TOOLCHAIN_FIELD_NUMBER: _ClassVar[int]
    MISSING_PROGRAMS_FIELD_NUMBER: _ClassVar[int]
    PATHS_DIGEST_FIELD_NUMBER: _ClassVar[int]
    UNMATCHED_PATHS_FIELD_NUMBER: _ClassVar[int]
    OMISSIONS_FIELD_NUMBER: _ClassVar[int]
    GIT_TREE_FIELD_NUMBER: _ClassVar[int]
    UNMERGED_FIELD_NUMBER: _ClassVar[int]
    OWN_PATHS_FIELD_NUMBER: _ClassVar[int]
    project_info: _automation_pb2.ProjectInfo
    installed: bool
    backend_url: str
    backend_is_transient: bool
    program_is_empty: bool
    backend_digest: str
    location_digest: str
    state_folder: str
    toolchain: str
    missing_programs: _containers.RepeatedScalarFieldContainer[str]
    paths_digest: str
    unmatched_paths: _containers.RepeatedScalarFieldContainer[str]
    omissions: _containers.RepeatedCompositeFieldContainer[Omission]
    git_tree: str
    unmerged: str
    own_paths: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, project_info: _Optional[_Union[_automation_pb2.ProjectInfo, _Mapping]] = ..., installed: _Optional[bool] = ..., backend_url: _Optional[str] = ..., backend_is_transient: _Optional[bool] = ..., program_is_empty: _Optional[bool] = ..., backend_digest: _Optional[str] = ..., location_digest: _Optional[str] = ..., state_folder: _Optional[str] = ..., toolchain: _Optional[str] = ..., missing_programs: _Optional[_Iterable[str]] = ..., paths_digest: _Optional[str] = ..., unmatched_paths: _Optional[_Iterable[str]] = ..., omissions: _Optional[_Iterable[_Union[Omission, _Mapping]]] = ..., git_tree: _Optional[str] = ..., unmerged: _Optional[str] = ..., own_paths: _Optional[_Iterable[str]] = ...) -> None: ...

class CheckValuesRequest(_message.Message):
    __slots__ = ("stamp",)
    STAMP_FIELD_NUMBER: _ClassVar[int]
    stamp: str
    def __init__(self, stamp: _Optional[str] = ...) -> None: ...

class CheckValuesResult(_message.Message):
    __slots__ = ("changed", "removed")
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    changed: _containers.RepeatedScalarFieldContainer[str]
    removed: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, changed: _Optional[_Iterable[str]] = ..., removed: _Optional[_Iterable[str]] = ...) -> None: ...

class InspectStackRequest(_message.Message):
    __slots__ = ("uid",)
    UID_FIELD_NUMBER: _ClassVar[int]
    uid: str
    def __init__(self, uid: _Optional[str] = ...) -> None: ...

class InspectStackResult(_message.Message):
    __slots__ = ("owner_mark", "resource_count", "organization", "pending_operations", "pending_creates")
    OWNER_MARK_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    ORGANIZATION_FIELD_NUMBER: _ClassVar[int]
    PENDING_OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    PENDING_CREATES_FIELD_NUMBER: _ClassVar[int]
    owner_mark: str
    resource_count: int
    organization: str
    pending_operations: _containers.RepeatedScalarFieldContainer[str]
    pending_creates: int
    def __init__(self, owner_mark: _Optional[str] = ..., resource_count: _Optional[int] = ..., organization: _Optional[str] = ..., pending_operations: _Optional[_Iterable[str]] = ..., pending_creates: _Optional[int] = ...) -> None: ...

class StartRunRequest(_message.Message):
    __slots__ = ("id", "preview", "refresh", "up", "destroy", "preview_refresh", "preview_destroy", "dead_lock_holder", "plan_salt", "plan_id", "approval", "expected_id", "deployed_commit", "secret_places")
    ID_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    REFRESH_FIELD_NUMBER: _ClassVar[int]
    UP_FIELD_NUMBER: _ClassVar[int]
    DESTROY_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_REFRESH_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_DESTROY_FIELD_NUMBER: _ClassVar[int]
    DEAD_LOCK_HOLDER_FIELD_NUMBER: _ClassVar[int]
    PLAN_SALT_FIELD_NUMBER: _ClassVar[int]
    PLAN_ID_FIELD_NUMBER: _ClassVar[int]
    APPROVAL_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_ID_FIELD_NUMBER: _ClassVar[int]
    DEPLOYED_COMMIT_FIELD_NUMBER: _ClassVar[int]
    SECRET_PLACES_FIELD_NUMBER: _ClassVar[int]
    id: str
    preview: _automation_pb2.PreviewRequest
    refresh: _automation_pb2.RefreshRequest
    up: _automation_pb2.UpRequest
    destroy: _automation_pb2.DestroyRequest
    preview_refresh: _automation_pb2.RefreshRequest
    preview_destroy: _automation_pb2.DestroyRequest
    dead_lock_holder: str
    plan_salt: str
    plan_id: str
    approval: str
    expected_id: str
    deployed_commit: str
    secret_places: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., preview: _Optional[_Union[_automation_pb2.PreviewRequest, _Mapping]] = ..., refresh: _Optional[_Union[_automation_pb2.RefreshRequest, _Mapping]] = ..., up: _Optional[_Union[_automation_pb2.UpRequest, _Mapping]] = ..., destroy: _Optional[_Union[_automation_pb2.DestroyRequest, _Mapping]] = ..., preview_refresh: _Optional[_Union[_automation_pb2.RefreshRequest, _Mapping]] = ..., preview_destroy: _Optional[_Union[_automation_pb2.DestroyRequest, _Mapping]] = ..., dead_lock_holder: _Optional[str] = ..., plan_salt: _Optional[str] = ..., plan_id: _Optional[str] = ..., approval: _Optional[str] = ..., expected_id: _Optional[str] = ..., deployed_commit: _Optional[str] = ..., secret_places: _Optional[_Iterable[str]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("op", "urn", "properties", "more_properties", "failed", "effects")
    OP_FIELD_NUMBER: _ClassVar[int]
    URN_FIELD_NUMBER: _ClassVar[int]
    PROPERTIES_FIELD_NUMBER: _ClassVar[int]
    MORE_PROPERTIES_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    EFFECTS_FIELD_NUMBER: _ClassVar[int]
    op: str
    urn: str
    properties: _containers.RepeatedScalarFieldContainer[str]
    more_properties: int
    failed: bool
    effects: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, op: _Optional[str] = ..., urn: _Optional[str] = ..., properties: _Optional[_Iterable[str]] = ..., more_properties: _Optional[int] = ..., failed: _Optional[bool] = ..., effects: _Optional[_Iterable[str]] = ...) -> None: ...

class PolicyViolation(_message.Message):
    __slots__ = ("pack", "policy", "level", "urn", "message")
    PACK_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    URN_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    pack: str
    policy: str
    level: str
    urn: str
    message: str
    def __init__(self, pack: _Optional[str] = ..., policy: _Optional[str] = ..., level: _Optional[str] = ..., urn: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class SecretPlaces(_message.Message):
    __slots__ = ("hashes",)
    HASHES_FIELD_NUMBER: _ClassVar[int]
    hashes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, hashes: _Optional[_Iterable[str]] = ...) -> None: ...

class RunReport(_message.Message):
    __slots__ = ("steps", "step_counts", "destructive_steps", "log", "resources", "resource_count", "diff", "secret_places", "violations", "violation_count")
    class StepCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    STEPS_FIELD_NUMBER: _ClassVar[int]
    STEP_COUNTS_FIELD_NUMBER: _ClassVar[int]
    DESTRUCTIVE_STEPS_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    RESOURCES_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    SECRET_PLACES_FIELD_NUMBER: _ClassVar[int]
    VIOLATIONS_FIELD_NUMBER: _ClassVar[int]
    VIOLATION_COUNT_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    step_counts: _containers.ScalarMap[str, int]
    destructive_steps: int
    log: bytes
    resources: bytes
    resource_count: int
    diff: bytes
    secret_places: SecretPlaces
    violations: _containers.RepeatedCompositeFieldContainer[PolicyViolation]
    violation_count: int
    def __init__(self, steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., step_counts: _Optional[_Mapping[str, int]] = ..., destructive_steps: _Optional[int] = ..., log: _Optional[bytes] = ..., resources: _Optional[bytes] = ..., resource_count: _Optional[int] = ..., diff: _Optional[bytes] = ..., secret_places: _Optional[_Union[SecretPlaces, _Mapping]] = ..., violations: _Optional[_Iterable[_Union[PolicyViolation, _Mapping]]] = ..., violation_count: _Optional[int] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("id", "state", "lock_holder", "result", "failure", "pending_operations", "report")
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        STATE_UNSPECIFIED: _ClassVar[Run.State]
        RUNNING: _ClassVar[Run.State]
        SUCCEEDED: _ClassVar[Run.State]
        FAILED: _ClassVar[Run.State]
        CANCELLED: _ClassVar[Run.State]
    STATE_UNSPECIFIED: Run.State
    RUNNING: Run.State
    SUCCEEDED: Run.State
    FAILED: Run.State
    CANCELLED: Run.State
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    LOCK_HOLDER_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    PENDING_OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: Run.State
    lock_holder: str
    result: RunResult
    failure: _automation_pb2.PulumiErrorInfo
    pending_operations: _containers.RepeatedScalarFieldContainer[str]
    report: RunReport
    def __init__(self, id: _Optional[str] = ..., state: _Optional[_Union[Run.State, str]] = ..., lock_holder: _Optional[str] = ..., result: _Optional[_Union[RunResult, _Mapping]] = ..., failure: _Optional[_Union[_automation_pb2.PulumiErrorInfo, _Mapping]] = ..., pending_operations: _Optional[_Iterable[str]] = ..., report: _Optional[_Union[RunReport, _Mapping]] = ...) -> None: ...

class GetRunRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class CancelRunRequest(_message.Message):
    __slots__ = ("id", "force")
    ID_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    force: bool
    def __init__(self, id: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class AttachRunRequest(_message.Message):
    __slots__ = ("id", "skip_events")
    ID_FIELD_NUMBER: _ClassVar[int]
    SKIP_EVENTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    skip_events: int
    def __init__(self, id: _Optional[str] = ..., skip_events: _Optional[int] = ...) -> None: ...

class RunResult(_message.Message):
    __slots__ = ("stdout", "stderr", "summary", "permalink", "outputs", "project_info", "changes", "plan_id")
    class OutputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _automation_pb2.OutputValue
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_automation_pb2.OutputValue, _Mapping]] = ...) -> None: ...
    class ChangesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    PERMALINK_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PROJECT_INFO_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    PLAN_ID_FIELD_NUMBER: _ClassVar[int]
    stdout: str
    stderr: str
    summary: _automation_pb2.UpdateSummary
    permalink: str
    outputs: _containers.MessageMap[str, _automation_pb2.OutputValue]
    project_info: _automation_pb2.ProjectInfo
    changes: _containers.ScalarMap[str, int]
    plan_id: str
    def __init__(self, stdout: _Optional[str] = ..., stderr: _Optional[str] = ..., summary: _Optional[_Union[_automation_pb2.UpdateSummary, _Mapping]] = ..., permalink: _Optional[str] = ..., outputs: _Optional[_Mapping[str, _automation_pb2.OutputValue]] = ..., project_info: _Optional[_Union[_automation_pb2.ProjectInfo, _Mapping]] = ..., changes: _Optional[_Mapping[str, int]] = ..., plan_id: _Optional[str] = ...) -> None: ...

class RunUpdate(_message.Message):
    __slots__ = ("event", "result")
    EVENT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    event: _struct_pb2.Struct
    result: RunResult
    def __init__(self, event: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., result: _Optional[_Union[RunResult, _Mapping]] = ...) -> None: ...
