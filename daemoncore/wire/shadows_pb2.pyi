from daemoncore.wire import chirp_pb2 as _chirp_pb2
from daemoncore.wire import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Expect(_message.Message):
    __slots__ = ("run_id", "file_key", "job")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    FILE_KEY_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    file_key: str
    job: _common_pb2.JobAd
    def __init__(self, run_id: _Optional[str] = ..., file_key: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobAd, _Mapping]] = ...) -> None: ...

class Outputs(_message.Message):
    __slots__ = ("run_id", "job", "staged")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    STAGED_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    job: _common_pb2.JobAd
    staged: bytes
    def __init__(self, run_id: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobAd, _Mapping]] = ..., staged: _Optional[bytes] = ...) -> None: ...

class Delivery(_message.Message):
    __slots__ = ("id", "outputs", "log", "events", "repeated", "workflow_log", "log_is_xml", "discard")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    REPEATED_FIELD_NUMBER: _ClassVar[int]
    WORKFLOW_LOG_FIELD_NUMBER: _ClassVar[int]
    LOG_IS_XML_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    id: int
    outputs: Outputs
    log: bytes
    events: bytes
    repeated: bool
    workflow_log: bytes
    log_is_xml: bool
    discard: Outputs
    def __init__(self, id: _Optional[int] = ..., outputs: _Optional[_Union[Outputs, _Mapping]] = ..., log: _Optional[bytes] = ..., events: _Optional[bytes] = ..., repeated: _Optional[bool] = ..., workflow_log: _Optional[bytes] = ..., log_is_xml: _Optional[bool] = ..., discard: _Optional[_Union[Outputs, _Mapping]] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("id", "direction")
    class Direction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        UPLOAD: _ClassVar[Turn.Direction]
        DOWNLOAD: _ClassVar[Turn.Direction]
    UPLOAD: Turn.Direction
    DOWNLOAD: Turn.Direction
    ID_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    id: int
    direction: Turn.Direction
    def __init__(self, id: _Optional[int] = ..., direction: _Optional[_Union[Turn.Direction, str]] = ...) -> None: ...

class ToShadow(_message.Message):
    __slots__ = ("turn_granted", "expect", "discard", "deliver", "grant_chirp", "revoke_chirp", "job_answer")
    TURN_GRANTED_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    DELIVER_FIELD_NUMBER: _ClassVar[int]
    GRANT_CHIRP_FIELD_NUMBER: _ClassVar[int]
    REVOKE_CHIRP_FIELD_NUMBER: _ClassVar[int]
    JOB_ANSWER_FIELD_NUMBER: _ClassVar[int]
    turn_granted: int
    expect: Expect
    discard: Outputs
    deliver: Delivery
    grant_chirp: _chirp_pb2.ChirpGrant
    revoke_chirp: str
    job_answer: _chirp_pb2.JobAnswer
    def __init__(self, turn_granted: _Optional[int] = ..., expect: _Optional[_Union[Expect, _Mapping]] = ..., discard: _Optional[_Union[Outputs, _Mapping]] = ..., deliver: _Optional[_Union[Delivery, _Mapping]] = ..., grant_chirp: _Optional[_Union[_chirp_pb2.ChirpGrant, _Mapping]] = ..., revoke_chirp: _Optional[str] = ..., job_answer: _Optional[_Union[_chirp_pb2.JobAnswer, _Mapping]] = ...) -> None: ...

class Delivered(_message.Message):
    __slots__ = ("id", "outputs_failed", "log_failed")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FAILED_FIELD_NUMBER: _ClassVar[int]
    LOG_FAILED_FIELD_NUMBER: _ClassVar[int]
    id: int
    outputs_failed: _common_pb2.Hold
    log_failed: str
    def __init__(self, id: _Optional[int] = ..., outputs_failed: _Optional[_Union[_common_pb2.Hold, _Mapping]] = ..., log_failed: _Optional[str] = ...) -> None: ...

class FromShadow(_message.Message):
    __slots__ = ("delivered", "checkpointed", "job_question", "ask_turn", "end_turn")
    DELIVERED_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINTED_FIELD_NUMBER: _ClassVar[int]
    JOB_QUESTION_FIELD_NUMBER: _ClassVar[int]
    ASK_TURN_FIELD_NUMBER: _ClassVar[int]
    END_TURN_FIELD_NUMBER: _ClassVar[int]
    delivered: Delivered
    checkpointed: str
    job_question: _chirp_pb2.JobQuestion
    ask_turn: Turn
    end_turn: Turn
    def __init__(self, delivered: _Optional[_Union[Delivered, _Mapping]] = ..., checkpointed: _Optional[str] = ..., job_question: _Optional[_Union[_chirp_pb2.JobQuestion, _Mapping]] = ..., ask_turn: _Optional[_Union[Turn, _Mapping]] = ..., end_turn: _Optional[_Union[Turn, _Mapping]] = ...) -> None: ...

class FromShadowBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[FromShadow]
    def __init__(self, items: _Optional[_Iterable[_Union[FromShadow, _Mapping]]] = ...) -> None: ...

class ToShadowBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[ToShadow]
    def __init__(self, items: _Optional[_Iterable[_Union[ToShadow, _Mapping]]] = ...) -> None: ...
