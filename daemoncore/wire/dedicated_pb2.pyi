from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NodeKind(_message.Message):
    __slots__ = ("proc", "count", "own_ad", "submitter")
    PROC_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    OWN_AD_FIELD_NUMBER: _ClassVar[int]
    SUBMITTER_FIELD_NUMBER: _ClassVar[int]
    proc: int
    count: int
    own_ad: bytes
    submitter: str
    def __init__(self, proc: _Optional[int] = ..., count: _Optional[int] = ..., own_ad: _Optional[bytes] = ..., submitter: _Optional[str] = ...) -> None: ...

class Applicant(_message.Message):
    __slots__ = ("id", "cluster_ad", "kinds")
    ID_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_AD_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    id: int
    cluster_ad: bytes
    kinds: _containers.RepeatedCompositeFieldContainer[NodeKind]
    def __init__(self, id: _Optional[int] = ..., cluster_ad: _Optional[bytes] = ..., kinds: _Optional[_Iterable[_Union[NodeKind, _Mapping]]] = ...) -> None: ...

class KindId(_message.Message):
    __slots__ = ("job", "proc")
    JOB_FIELD_NUMBER: _ClassVar[int]
    PROC_FIELD_NUMBER: _ClassVar[int]
    job: int
    proc: int
    def __init__(self, job: _Optional[int] = ..., proc: _Optional[int] = ...) -> None: ...

class Holding(_message.Message):
    __slots__ = ("claim", "slot_ad", "free_at", "meant_for", "only_for")
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    SLOT_AD_FIELD_NUMBER: _ClassVar[int]
    FREE_AT_FIELD_NUMBER: _ClassVar[int]
    MEANT_FOR_FIELD_NUMBER: _ClassVar[int]
    ONLY_FOR_FIELD_NUMBER: _ClassVar[int]
    claim: str
    slot_ad: bytes
    free_at: float
    meant_for: _containers.RepeatedCompositeFieldContainer[KindId]
    only_for: str
    def __init__(self, claim: _Optional[str] = ..., slot_ad: _Optional[bytes] = ..., free_at: _Optional[float] = ..., meant_for: _Optional[_Iterable[_Union[KindId, _Mapping]]] = ..., only_for: _Optional[str] = ...) -> None: ...

class Lead(_message.Message):
    __slots__ = ("address", "authority_pem", "machine_id", "token")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    AUTHORITY_PEM_FIELD_NUMBER: _ClassVar[int]
    MACHINE_ID_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    address: str
    authority_pem: bytes
    machine_id: str
    token: str
    def __init__(self, address: _Optional[str] = ..., authority_pem: _Optional[bytes] = ..., machine_id: _Optional[str] = ..., token: _Optional[str] = ...) -> None: ...

class Question(_message.Message):
    __slots__ = ("now", "scheduler", "policy", "joined", "left", "holdings", "leads")
    NOW_FIELD_NUMBER: _ClassVar[int]
    SCHEDULER_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    JOINED_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    HOLDINGS_FIELD_NUMBER: _ClassVar[int]
    LEADS_FIELD_NUMBER: _ClassVar[int]
    now: float
    scheduler: str
    policy: str
    joined: _containers.RepeatedCompositeFieldContainer[Applicant]
    left: _containers.RepeatedScalarFieldContainer[int]
    holdings: _containers.RepeatedCompositeFieldContainer[Holding]
    leads: _containers.RepeatedCompositeFieldContainer[Lead]
    def __init__(self, now: _Optional[float] = ..., scheduler: _Optional[str] = ..., policy: _Optional[str] = ..., joined: _Optional[_Iterable[_Union[Applicant, _Mapping]]] = ..., left: _Optional[_Iterable[int]] = ..., holdings: _Optional[_Iterable[_Union[Holding, _Mapping]]] = ..., leads: _Optional[_Iterable[_Union[Lead, _Mapping]]] = ...) -> None: ...

class Launch(_message.Message):
    __slots__ = ("job", "claims")
    JOB_FIELD_NUMBER: _ClassVar[int]
    CLAIMS_FIELD_NUMBER: _ClassVar[int]
    job: int
    claims: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, job: _Optional[int] = ..., claims: _Optional[_Iterable[str]] = ...) -> None: ...

class Demand(_message.Message):
    __slots__ = ("job", "proc", "count", "constraint")
    JOB_FIELD_NUMBER: _ClassVar[int]
    PROC_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_FIELD_NUMBER: _ClassVar[int]
    job: int
    proc: int
    count: int
    constraint: str
    def __init__(self, job: _Optional[int] = ..., proc: _Optional[int] = ..., count: _Optional[int] = ..., constraint: _Optional[str] = ...) -> None: ...

class Delay(_message.Message):
    __slots__ = ("job", "reason", "hopeless")
    JOB_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    HOPELESS_FIELD_NUMBER: _ClassVar[int]
    job: int
    reason: str
    hopeless: bool
    def __init__(self, job: _Optional[int] = ..., reason: _Optional[str] = ..., hopeless: _Optional[bool] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ("launches", "demands", "delays", "releases", "unused", "policy_failure")
    LAUNCHES_FIELD_NUMBER: _ClassVar[int]
    DEMANDS_FIELD_NUMBER: _ClassVar[int]
    DELAYS_FIELD_NUMBER: _ClassVar[int]
    RELEASES_FIELD_NUMBER: _ClassVar[int]
    UNUSED_FIELD_NUMBER: _ClassVar[int]
    POLICY_FAILURE_FIELD_NUMBER: _ClassVar[int]
    launches: _containers.RepeatedCompositeFieldContainer[Launch]
    demands: _containers.RepeatedCompositeFieldContainer[Demand]
    delays: _containers.RepeatedCompositeFieldContainer[Delay]
    releases: _containers.RepeatedScalarFieldContainer[str]
    unused: _containers.RepeatedScalarFieldContainer[str]
    policy_failure: str
    def __init__(self, launches: _Optional[_Iterable[_Union[Launch, _Mapping]]] = ..., demands: _Optional[_Iterable[_Union[Demand, _Mapping]]] = ..., delays: _Optional[_Iterable[_Union[Delay, _Mapping]]] = ..., releases: _Optional[_Iterable[str]] = ..., unused: _Optional[_Iterable[str]] = ..., policy_failure: _Optional[str] = ...) -> None: ...

class QuestionBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Question]
    def __init__(self, items: _Optional[_Iterable[_Union[Question, _Mapping]]] = ...) -> None: ...

class PlanBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[Plan]
    def __init__(self, items: _Optional[_Iterable[_Union[Plan, _Mapping]]] = ...) -> None: ...
