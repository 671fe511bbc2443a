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
    __slots__ = ("url", "digest", "dir")
    URL_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    DIR_FIELD_NUMBER: _ClassVar[int]
    url: str
    digest: str
    dir: str
    def __init__(self, url: _Optional[str] = ..., digest: _Optional[str] = ..., dir: _Optional[str] = ...) -> None: ...

class LoadRequest(_message.Message):
    __slots__ = ("artifact", "empty_project", "stack", "config", "environments")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EMPTY_PROJECT_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENTS_FIELD_NUMBER: _ClassVar[int]
    artifact: Artifact
    empty_project: _automation_pb2.ProjectInfo
    stack: _automation_pb2.SelectStackRequest
    config: _containers.RepeatedCompositeFieldContainer[_automation_pb2.ConfigItem]
    environments: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, artifact: _Optional[_Union[Artifact, _Mapping]] = ..., empty_project: _Optional[_Union[_automation_pb2.ProjectInfo, _Mapping]] = ..., stack: _Optional[_Union[_automation_pb2.SelectStackRequest, _Mapping]] = ..., config: _Optional[_Iterable[_Union[_automation_pb2.ConfigItem, _Mapping]]] = ..., environments: _Optional[_Iterable[str]] = ...) -> None: ...

class LoadResult(_message.Message):
    __slots__ = ("project_info", "installed", "backend_url", "backend_is_transient", "program_is_empty", "backend_digest", "location_digest", "state_folder")
    PROJECT_INFO_FIELD_NUMBER: _ClassVar[int]
    INSTALLED_FIELD_NUMBER: _ClassVar[int]
    BACKEND_URL_FIELD_NUMBER: _ClassVar[int]
    BACKEND_IS_TRANSIENT_FIELD_NUMBER: _ClassVar[int]
    PROGRAM_IS_EMPTY_FIELD_NUMBER: _ClassVar[int]
    BACKEND_DIGEST_FIELD_NUMBER: _ClassVar[int]
    LOCATION_DIGEST_FIELD_NUMBER: _ClassVar[int]
    STATE_FOLDER_FIELD_NUMBER: _ClassVar[int]
    project_info: _automation_pb2.ProjectInfo
    installed: bool
    backend_url: str
    backend_is_transient: bool
    program_is_empty: bool
    backend_digest: str
    location_digest: str
    state_folder: str
    def __init__(self, project_info: _Optional[_Union[_automation_pb2.ProjectInfo, _Mapping]] = ..., installed: _Optional[bool] = ..., backend_url: _Optional[str] = ..., backend_is_transient: _Optional[bool] = ..., program_is_empty: _Optional[bool] = ..., backend_digest: _Optional[str] = ..., location_digest: _Optional[str] = ..., state_folder: _Optional[str] = ...) -> None: ...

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
    __slots__ = ("owner_mark", "resource_count", "organization")
    OWNER_MARK_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_COUNT_FIELD_NUMBER: _ClassVar[int]
    ORGANIZATION_FIELD_NUMBER: _ClassVar[int]
    owner_mark: str
    resource_count: int
    organization: str
    def __init__(self, owner_mark: _Optional[str] = ..., resource_count: _Optional[int] = ..., organization: _Optional[str] = ...) -> None: ...

class StartRunRequest(_message.Message):
    __slots__ = ("id", "preview", "refresh", "up", "destroy", "dead_lock_holder")
    ID_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    REFRESH_FIELD_NUMBER: _ClassVar[int]
    UP_FIELD_NUMBER: _ClassVar[int]
    DESTROY_FIELD_NUMBER: _ClassVar[int]
    DEAD_LOCK_HOLDER_FIELD_NUMBER: _ClassVar[int]
    id: str
    preview: _automation_pb2.PreviewRequest
    refresh: _automation_pb2.RefreshRequest
    up: _automation_pb2.UpRequest
    destroy: _automation_pb2.DestroyRequest
    dead_lock_holder: str
    def __init__(self, id: _Optional[str] = ..., preview: _Optional[_Union[_automation_pb2.PreviewRequest, _Mapping]] = ..., refresh: _Optional[_Union[_automation_pb2.RefreshRequest, _Mapping]] = ..., up: _Optional[_Union[_automation_pb2.UpRequest, _Mapping]] = ..., destroy: _Optional[_Union[_automation_pb2.DestroyRequest, _Mapping]] = ..., dead_lock_holder: _Optional[str] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("id", "state", "lock_holder", "result", "failure", "pending_operations")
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
    id: str
    state: Run.State
    lock_holder: str
    result: RunResult
    failure: _automation_pb2.PulumiErrorInfo
    pending_operations: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., state: _Optional[_Union[Run.State, str]] = ..., lock_holder: _Optional[str] = ..., result: _Optional[_Union[RunResult, _Mapping]] = ..., failure: _Optional[_Union[_automation_pb2.PulumiErrorInfo, _Mapping]] = ..., pending_operations: _Optional[_Iterable[str]] = ...) -> None: ...

class GetRunRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class CancelRunRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class AttachRunRequest(_message.Message):
    __slots__ = ("id", "skip_events")
    ID_FIELD_NUMBER: _ClassVar[int]
    SKIP_EVENTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    skip_events: int
    def __init__(self, id: _Optional[str] = ..., skip_events: _Optional[int] = ...) -> None: ...

class RunResult(_message.Message):
    __slots__ = ("stdout", "stderr", "summary", "permalink", "outputs", "project_info", "changes")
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
    stdout: str
    stderr: str
    summary: _automation_pb2.UpdateSummary
    permalink: str
    outputs: _containers.MessageMap[str, _automation_pb2.OutputValue]
    project_info: _automation_pb2.ProjectInfo
    changes: _containers.ScalarMap[str, int]
    def __init__(self, stdout: _Optional[str] = ..., stderr: _Optional[str] = ..., summary: _Optional[_Union[_automation_pb2.UpdateSummary, _Mapping]] = ..., permalink: _Optional[str] = ..., outputs: _Optional[_Mapping[str, _automation_pb2.OutputValue]] = ..., project_info: _Optional[_Union[_automation_pb2.ProjectInfo, _Mapping]] = ..., changes: _Optional[_Mapping[str, int]] = ...) -> None: ...

class RunUpdate(_message.Message):
    __slots__ = ("event", "result")
    EVENT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    event: _struct_pb2.Struct
    result: RunResult
    def __init__(self, event: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., result: _Optional[_Union[RunResult, _Mapping]] = ...) -> None: ...
