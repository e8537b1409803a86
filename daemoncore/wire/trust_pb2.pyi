from daemoncore.wire import common_pb2 as _common_pb2
from daemoncore.wire import credentials_pb2 as _credentials_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Acceptance(_message.Message):
    __slots__ = ("invite", "rights", "name_pattern")
    INVITE_FIELD_NUMBER: _ClassVar[int]
    RIGHTS_FIELD_NUMBER: _ClassVar[int]
    NAME_PATTERN_FIELD_NUMBER: _ClassVar[int]
    invite: str
    rights: _containers.RepeatedScalarFieldContainer[str]
    name_pattern: str
    def __init__(self, invite: _Optional[str] = ..., rights: _Optional[_Iterable[str]] = ..., name_pattern: _Optional[str] = ...) -> None: ...

class Alliance(_message.Message):
    __slots__ = ("name", "id", "rights", "rights_there", "name_pattern", "collectors", "trouble")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    RIGHTS_FIELD_NUMBER: _ClassVar[int]
    RIGHTS_THERE_FIELD_NUMBER: _ClassVar[int]
    NAME_PATTERN_FIELD_NUMBER: _ClassVar[int]
    COLLECTORS_FIELD_NUMBER: _ClassVar[int]
    TROUBLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    id: str
    rights: _containers.RepeatedScalarFieldContainer[str]
    rights_there: _containers.RepeatedScalarFieldContainer[str]
    name_pattern: str
    collectors: _containers.RepeatedScalarFieldContainer[str]
    trouble: str
    def __init__(self, name: _Optional[str] = ..., id: _Optional[str] = ..., rights: _Optional[_Iterable[str]] = ..., rights_there: _Optional[_Iterable[str]] = ..., name_pattern: _Optional[str] = ..., collectors: _Optional[_Iterable[str]] = ..., trouble: _Optional[str] = ...) -> None: ...

class Alliances(_message.Message):
    __slots__ = ("alliances",)
    ALLIANCES_FIELD_NUMBER: _ClassVar[int]
    alliances: _containers.RepeatedCompositeFieldContainer[Alliance]
    def __init__(self, alliances: _Optional[_Iterable[_Union[Alliance, _Mapping]]] = ...) -> None: ...
