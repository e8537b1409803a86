from daemoncore.wire import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Overview(_message.Message):
    __slots__ = ("sites", "blocks")
    SITES_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    sites: _containers.RepeatedCompositeFieldContainer[SiteStatus]
    blocks: _containers.RepeatedCompositeFieldContainer[BlockStatus]
    def __init__(self, sites: _Optional[_Iterable[_Union[SiteStatus, _Mapping]]] = ..., blocks: _Optional[_Iterable[_Union[BlockStatus, _Mapping]]] = ...) -> None: ...

class SiteStatus(_message.Message):
    __slots__ = ("name", "kind", "max_nodes", "error", "retry_seconds")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MAX_NODES_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RETRY_SECONDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    max_nodes: int
    error: str
    retry_seconds: float
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ..., max_nodes: _Optional[int] = ..., error: _Optional[str] = ..., retry_seconds: _Optional[float] = ...) -> None: ...

class BlockStatus(_message.Message):
    __slots__ = ("tag", "site", "id", "state", "nodes", "workers", "cpus", "busy_cpus", "seconds_left", "note", "is_stuck")
    TAG_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    BUSY_CPUS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_LEFT_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    IS_STUCK_FIELD_NUMBER: _ClassVar[int]
    tag: str
    site: str
    id: str
    state: str
    nodes: int
    workers: int
    cpus: int
    busy_cpus: int
    seconds_left: float
    note: str
    is_stuck: bool
    def __init__(self, tag: _Optional[str] = ..., site: _Optional[str] = ..., id: _Optional[str] = ..., state: _Optional[str] = ..., nodes: _Optional[int] = ..., workers: _Optional[int] = ..., cpus: _Optional[int] = ..., busy_cpus: _Optional[int] = ..., seconds_left: _Optional[float] = ..., note: _Optional[str] = ..., is_stuck: _Optional[bool] = ...) -> None: ...
