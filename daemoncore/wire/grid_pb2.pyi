from daemoncore.wire import common_pb2 as _common_pb2
from daemoncore.wire import run_pb2 as _run_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GridOrder(_message.Message):
    __slots__ = ("tag", "wish", "serial", "job", "was_seen", "reason", "resource", "that_is_all")
    class Wish(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FOLLOW: _ClassVar[GridOrder.Wish]
        HOLD: _ClassVar[GridOrder.Wish]
        RELEASE: _ClassVar[GridOrder.Wish]
        CANCEL: _ClassVar[GridOrder.Wish]
        FORGET: _ClassVar[GridOrder.Wish]
    FOLLOW: GridOrder.Wish
    HOLD: GridOrder.Wish
    RELEASE: GridOrder.Wish
    CANCEL: GridOrder.Wish
    FORGET: GridOrder.Wish
    TAG_FIELD_NUMBER: _ClassVar[int]
    WISH_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    WAS_SEEN_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    THAT_IS_ALL_FIELD_NUMBER: _ClassVar[int]
    tag: str
    wish: GridOrder.Wish
    serial: int
    job: _common_pb2.JobAd
    was_seen: bool
    reason: str
    resource: str
    that_is_all: bool
    def __init__(self, tag: _Optional[str] = ..., wish: _Optional[_Union[GridOrder.Wish, str]] = ..., serial: _Optional[int] = ..., job: _Optional[_Union[_common_pb2.JobAd, _Mapping]] = ..., was_seen: _Optional[bool] = ..., reason: _Optional[str] = ..., resource: _Optional[str] = ..., that_is_all: _Optional[bool] = ...) -> None: ...

class GridProgress(_message.Message):
    __slots__ = ("serial", "id", "status", "reason", "hold", "host", "started_at", "ended")
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    serial: int
    id: str
    status: int
    reason: str
    hold: _common_pb2.Hold
    host: str
    started_at: float
    ended: _run_pb2.RunEnded
    def __init__(self, serial: _Optional[int] = ..., id: _Optional[str] = ..., status: _Optional[int] = ..., reason: _Optional[str] = ..., hold: _Optional[_Union[_common_pb2.Hold, _Mapping]] = ..., host: _Optional[str] = ..., started_at: _Optional[float] = ..., ended: _Optional[_Union[_run_pb2.RunEnded, _Mapping]] = ...) -> None: ...

class GridTrouble(_message.Message):
    __slots__ = ("text", "is_down")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    IS_DOWN_FIELD_NUMBER: _ClassVar[int]
    text: str
    is_down: bool
    def __init__(self, text: _Optional[str] = ..., is_down: _Optional[bool] = ...) -> None: ...

class GridReport(_message.Message):
    __slots__ = ("tag", "progress", "trouble")
    TAG_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    TROUBLE_FIELD_NUMBER: _ClassVar[int]
    tag: str
    progress: GridProgress
    trouble: GridTrouble
    def __init__(self, tag: _Optional[str] = ..., progress: _Optional[_Union[GridProgress, _Mapping]] = ..., trouble: _Optional[_Union[GridTrouble, _Mapping]] = ...) -> None: ...

class GridOrderBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[GridOrder]
    def __init__(self, items: _Optional[_Iterable[_Union[GridOrder, _Mapping]]] = ...) -> None: ...

class GridReportBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[GridReport]
    def __init__(self, items: _Optional[_Iterable[_Union[GridReport, _Mapping]]] = ...) -> None: ...
