from daemoncore.wire import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AdKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ANY_AD: _ClassVar[AdKind]
    SLOT_AD: _ClassVar[AdKind]
    SCHEDD_AD: _ClassVar[AdKind]
    SUBMITTER_AD: _ClassVar[AdKind]
    REQUEST_AD: _ClassVar[AdKind]
    NEGOTIATOR_AD: _ClassVar[AdKind]
    MASTER_AD: _ClassVar[AdKind]
    COLLECTOR_AD: _ClassVar[AdKind]
ANY_AD: AdKind
SLOT_AD: AdKind
SCHEDD_AD: AdKind
SUBMITTER_AD: AdKind
REQUEST_AD: AdKind
NEGOTIATOR_AD: AdKind
MASTER_AD: AdKind
COLLECTOR_AD: AdKind

class AdQuery(_message.Message):
    __slots__ = ("kind", "query")
    KIND_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    kind: AdKind
    query: _common_pb2.Query
    def __init__(self, kind: _Optional[_Union[AdKind, str]] = ..., query: _Optional[_Union[_common_pb2.Query, _Mapping]] = ...) -> None: ...

class AdChange(_message.Message):
    __slots__ = ("kind", "key", "form", "attributes", "deleted", "source")
    class Form(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        WHOLE: _ClassVar[AdChange.Form]
        DIFFERENCE: _ClassVar[AdChange.Form]
        REMOVAL: _ClassVar[AdChange.Form]
    WHOLE: AdChange.Form
    DIFFERENCE: AdChange.Form
    REMOVAL: AdChange.Form
    KIND_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    FORM_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    kind: AdKind
    key: str
    form: AdChange.Form
    attributes: bytes
    deleted: _containers.RepeatedScalarFieldContainer[str]
    source: str
    def __init__(self, kind: _Optional[_Union[AdKind, str]] = ..., key: _Optional[str] = ..., form: _Optional[_Union[AdChange.Form, str]] = ..., attributes: _Optional[bytes] = ..., deleted: _Optional[_Iterable[str]] = ..., source: _Optional[str] = ...) -> None: ...

class Advertisement(_message.Message):
    __slots__ = ("kind", "ads", "invalidate")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ADS_FIELD_NUMBER: _ClassVar[int]
    INVALIDATE_FIELD_NUMBER: _ClassVar[int]
    kind: AdKind
    ads: _containers.RepeatedScalarFieldContainer[bytes]
    invalidate: bool
    def __init__(self, kind: _Optional[_Union[AdKind, str]] = ..., ads: _Optional[_Iterable[bytes]] = ..., invalidate: _Optional[bool] = ...) -> None: ...

class MachineOrder(_message.Message):
    __slots__ = ("verb", "name", "haste", "resume_on_completion", "reason", "id")
    class Verb(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NO_VERB: _ClassVar[MachineOrder.Verb]
        VACATE: _ClassVar[MachineOrder.Verb]
        DRAIN: _ClassVar[MachineOrder.Verb]
        CANCEL_DRAIN: _ClassVar[MachineOrder.Verb]
    NO_VERB: MachineOrder.Verb
    VACATE: MachineOrder.Verb
    DRAIN: MachineOrder.Verb
    CANCEL_DRAIN: MachineOrder.Verb
    class Haste(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        GRACEFUL: _ClassVar[MachineOrder.Haste]
        QUICK: _ClassVar[MachineOrder.Haste]
        FAST: _ClassVar[MachineOrder.Haste]
    GRACEFUL: MachineOrder.Haste
    QUICK: MachineOrder.Haste
    FAST: MachineOrder.Haste
    VERB_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    HASTE_FIELD_NUMBER: _ClassVar[int]
    RESUME_ON_COMPLETION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    verb: MachineOrder.Verb
    name: str
    haste: MachineOrder.Haste
    resume_on_completion: bool
    reason: str
    id: str
    def __init__(self, verb: _Optional[_Union[MachineOrder.Verb, str]] = ..., name: _Optional[str] = ..., haste: _Optional[_Union[MachineOrder.Haste, str]] = ..., resume_on_completion: _Optional[bool] = ..., reason: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class CodOrder(_message.Message):
    __slots__ = ("verb", "name", "claim_id", "lease_seconds", "cpus", "all_cpus", "requirements", "job", "fast", "id", "user", "domain", "machine")
    class Verb(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NO_VERB: _ClassVar[CodOrder.Verb]
        REQUEST: _ClassVar[CodOrder.Verb]
        ACTIVATE: _ClassVar[CodOrder.Verb]
        SUSPEND: _ClassVar[CodOrder.Verb]
        RESUME: _ClassVar[CodOrder.Verb]
        RENEW: _ClassVar[CodOrder.Verb]
        DEACTIVATE: _ClassVar[CodOrder.Verb]
        RELEASE: _ClassVar[CodOrder.Verb]
        LOOK: _ClassVar[CodOrder.Verb]
    NO_VERB: CodOrder.Verb
    REQUEST: CodOrder.Verb
    ACTIVATE: CodOrder.Verb
    SUSPEND: CodOrder.Verb
    RESUME: CodOrder.Verb
    RENEW: CodOrder.Verb
    DEACTIVATE: CodOrder.Verb
    RELEASE: CodOrder.Verb
    LOOK: CodOrder.Verb
    VERB_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CLAIM_ID_FIELD_NUMBER: _ClassVar[int]
    LEASE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    ALL_CPUS_FIELD_NUMBER: _ClassVar[int]
    REQUIREMENTS_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    FAST_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    MACHINE_FIELD_NUMBER: _ClassVar[int]
    verb: CodOrder.Verb
    name: str
    claim_id: str
    lease_seconds: float
    cpus: int
    all_cpus: bool
    requirements: str
    job: bytes
    fast: bool
    id: str
    user: str
    domain: str
    machine: str
    def __init__(self, verb: _Optional[_Union[CodOrder.Verb, str]] = ..., name: _Optional[str] = ..., claim_id: _Optional[str] = ..., lease_seconds: _Optional[float] = ..., cpus: _Optional[int] = ..., all_cpus: _Optional[bool] = ..., requirements: _Optional[str] = ..., job: _Optional[bytes] = ..., fast: _Optional[bool] = ..., id: _Optional[str] = ..., user: _Optional[str] = ..., domain: _Optional[str] = ..., machine: _Optional[str] = ...) -> None: ...

class MasterOrders(_message.Message):
    __slots__ = ("names", "request")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    request: bytes
    def __init__(self, names: _Optional[_Iterable[str]] = ..., request: _Optional[bytes] = ...) -> None: ...

class MasterOrder(_message.Message):
    __slots__ = ("id", "request", "user", "domain", "machine", "address", "is_admin")
    ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    MACHINE_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    IS_ADMIN_FIELD_NUMBER: _ClassVar[int]
    id: str
    request: bytes
    user: str
    domain: str
    machine: str
    address: str
    is_admin: bool
    def __init__(self, id: _Optional[str] = ..., request: _Optional[bytes] = ..., user: _Optional[str] = ..., domain: _Optional[str] = ..., machine: _Optional[str] = ..., address: _Optional[str] = ..., is_admin: _Optional[bool] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("name", "refusal", "absent")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    ABSENT_FIELD_NUMBER: _ClassVar[int]
    name: str
    refusal: str
    absent: bool
    def __init__(self, name: _Optional[str] = ..., refusal: _Optional[str] = ..., absent: _Optional[bool] = ...) -> None: ...

class Outcomes(_message.Message):
    __slots__ = ("outcomes",)
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[Outcome]
    def __init__(self, outcomes: _Optional[_Iterable[_Union[Outcome, _Mapping]]] = ...) -> None: ...

class OrderAnswer(_message.Message):
    __slots__ = ("id", "refusal", "claim_id", "ad", "absent")
    ID_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    CLAIM_ID_FIELD_NUMBER: _ClassVar[int]
    AD_FIELD_NUMBER: _ClassVar[int]
    ABSENT_FIELD_NUMBER: _ClassVar[int]
    id: str
    refusal: str
    claim_id: str
    ad: bytes
    absent: bool
    def __init__(self, id: _Optional[str] = ..., refusal: _Optional[str] = ..., claim_id: _Optional[str] = ..., ad: _Optional[bytes] = ..., absent: _Optional[bool] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("id", "negotiator", "schedd", "startd", "slot", "request", "submitter", "resources", "attributes", "victims", "by_priority", "concurrency_limits", "for_one_job", "stamp", "negotiator_machine", "negotiator_address", "origin")
    class ResourcesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    NEGOTIATOR_FIELD_NUMBER: _ClassVar[int]
    SCHEDD_FIELD_NUMBER: _ClassVar[int]
    STARTD_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    SUBMITTER_FIELD_NUMBER: _ClassVar[int]
    RESOURCES_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    VICTIMS_FIELD_NUMBER: _ClassVar[int]
    BY_PRIORITY_FIELD_NUMBER: _ClassVar[int]
    CONCURRENCY_LIMITS_FIELD_NUMBER: _ClassVar[int]
    FOR_ONE_JOB_FIELD_NUMBER: _ClassVar[int]
    STAMP_FIELD_NUMBER: _ClassVar[int]
    NEGOTIATOR_MACHINE_FIELD_NUMBER: _ClassVar[int]
    NEGOTIATOR_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    id: str
    negotiator: str
    schedd: str
    startd: str
    slot: str
    request: str
    submitter: str
    resources: _containers.ScalarMap[str, float]
    attributes: bytes
    victims: _containers.RepeatedScalarFieldContainer[str]
    by_priority: bool
    concurrency_limits: str
    for_one_job: bool
    stamp: str
    negotiator_machine: str
    negotiator_address: str
    origin: Origin
    def __init__(self, id: _Optional[str] = ..., negotiator: _Optional[str] = ..., schedd: _Optional[str] = ..., startd: _Optional[str] = ..., slot: _Optional[str] = ..., request: _Optional[str] = ..., submitter: _Optional[str] = ..., resources: _Optional[_Mapping[str, float]] = ..., attributes: _Optional[bytes] = ..., victims: _Optional[_Iterable[str]] = ..., by_priority: _Optional[bool] = ..., concurrency_limits: _Optional[str] = ..., for_one_job: _Optional[bool] = ..., stamp: _Optional[str] = ..., negotiator_machine: _Optional[str] = ..., negotiator_address: _Optional[str] = ..., origin: _Optional[_Union[Origin, _Mapping]] = ...) -> None: ...

class Origin(_message.Message):
    __slots__ = ("negotiator", "schedd")
    NEGOTIATOR_FIELD_NUMBER: _ClassVar[int]
    SCHEDD_FIELD_NUMBER: _ClassVar[int]
    negotiator: str
    schedd: str
    def __init__(self, negotiator: _Optional[str] = ..., schedd: _Optional[str] = ...) -> None: ...

class Ticket(_message.Message):
    __slots__ = ("match", "signature", "bundle")
    MATCH_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    BUNDLE_FIELD_NUMBER: _ClassVar[int]
    match: bytes
    signature: bytes
    bundle: bytes
    def __init__(self, match: _Optional[bytes] = ..., signature: _Optional[bytes] = ..., bundle: _Optional[bytes] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("match_id", "fate")
    class Fate(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        TAKEN: _ClassVar[Receipt.Fate]
        DECLINED: _ClassVar[Receipt.Fate]
        GRANTED: _ClassVar[Receipt.Fate]
        REFUSED: _ClassVar[Receipt.Fate]
    TAKEN: Receipt.Fate
    DECLINED: Receipt.Fate
    GRANTED: Receipt.Fate
    REFUSED: Receipt.Fate
    MATCH_ID_FIELD_NUMBER: _ClassVar[int]
    FATE_FIELD_NUMBER: _ClassVar[int]
    match_id: str
    fate: Receipt.Fate
    def __init__(self, match_id: _Optional[str] = ..., fate: _Optional[_Union[Receipt.Fate, str]] = ...) -> None: ...

class HandBack(_message.Message):
    __slots__ = ("submitter", "slots")
    SUBMITTER_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    submitter: str
    slots: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, submitter: _Optional[str] = ..., slots: _Optional[_Iterable[str]] = ...) -> None: ...

class IdleReason(_message.Message):
    __slots__ = ("request", "text", "hopeless", "is_passing")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    HOPELESS_FIELD_NUMBER: _ClassVar[int]
    IS_PASSING_FIELD_NUMBER: _ClassVar[int]
    request: str
    text: str
    hopeless: bool
    is_passing: bool
    def __init__(self, request: _Optional[str] = ..., text: _Optional[str] = ..., hopeless: _Optional[bool] = ..., is_passing: _Optional[bool] = ...) -> None: ...

class Word(_message.Message):
    __slots__ = ("recipient", "sender", "sender_machine", "sender_address", "sender_authority_pem", "ticket", "call_back", "receipt", "reschedule", "hand_back", "idle_reason", "order", "answer", "master_order", "cod_order", "id")
    RECIPIENT_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    SENDER_MACHINE_FIELD_NUMBER: _ClassVar[int]
    SENDER_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    SENDER_AUTHORITY_PEM_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    CALL_BACK_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    RESCHEDULE_FIELD_NUMBER: _ClassVar[int]
    HAND_BACK_FIELD_NUMBER: _ClassVar[int]
    IDLE_REASON_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    MASTER_ORDER_FIELD_NUMBER: _ClassVar[int]
    COD_ORDER_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    recipient: str
    sender: str
    sender_machine: str
    sender_address: str
    sender_authority_pem: bytes
    ticket: Ticket
    call_back: str
    receipt: Receipt
    reschedule: _common_pb2.Empty
    hand_back: HandBack
    idle_reason: IdleReason
    order: MachineOrder
    answer: OrderAnswer
    master_order: MasterOrder
    cod_order: CodOrder
    id: int
    def __init__(self, recipient: _Optional[str] = ..., sender: _Optional[str] = ..., sender_machine: _Optional[str] = ..., sender_address: _Optional[str] = ..., sender_authority_pem: _Optional[bytes] = ..., ticket: _Optional[_Union[Ticket, _Mapping]] = ..., call_back: _Optional[str] = ..., receipt: _Optional[_Union[Receipt, _Mapping]] = ..., reschedule: _Optional[_Union[_common_pb2.Empty, _Mapping]] = ..., hand_back: _Optional[_Union[HandBack, _Mapping]] = ..., idle_reason: _Optional[_Union[IdleReason, _Mapping]] = ..., order: _Optional[_Union[MachineOrder, _Mapping]] = ..., answer: _Optional[_Union[OrderAnswer, _Mapping]] = ..., master_order: _Optional[_Union[MasterOrder, _Mapping]] = ..., cod_order: _Optional[_Union[CodOrder, _Mapping]] = ..., id: _Optional[int] = ...) -> None: ...

class Watch(_message.Message):
    __slots__ = ("kinds", "keeps_heads")
    KINDS_FIELD_NUMBER: _ClassVar[int]
    KEEPS_HEADS_FIELD_NUMBER: _ClassVar[int]
    kinds: _containers.RepeatedScalarFieldContainer[AdKind]
    keeps_heads: bool
    def __init__(self, kinds: _Optional[_Iterable[_Union[AdKind, str]]] = ..., keeps_heads: _Optional[bool] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("age_seconds", "silence_seconds")
    AGE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SILENCE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    age_seconds: float
    silence_seconds: float
    def __init__(self, age_seconds: _Optional[float] = ..., silence_seconds: _Optional[float] = ...) -> None: ...

class Rejection(_message.Message):
    __slots__ = ("kind", "key", "reason")
    KIND_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    kind: AdKind
    key: str
    reason: str
    def __init__(self, kind: _Optional[_Union[AdKind, str]] = ..., key: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class ToCollector(_message.Message):
    __slots__ = ("change", "word", "watch", "beat")
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    WORD_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    BEAT_FIELD_NUMBER: _ClassVar[int]
    change: AdChange
    word: Word
    watch: Watch
    beat: _common_pb2.Empty
    def __init__(self, change: _Optional[_Union[AdChange, _Mapping]] = ..., word: _Optional[_Union[Word, _Mapping]] = ..., watch: _Optional[_Union[Watch, _Mapping]] = ..., beat: _Optional[_Union[_common_pb2.Empty, _Mapping]] = ...) -> None: ...

class FromCollector(_message.Message):
    __slots__ = ("change", "word", "synced", "welcome", "turn", "rejection", "beat", "probe", "daemons", "head_number", "head")
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    WORD_FIELD_NUMBER: _ClassVar[int]
    SYNCED_FIELD_NUMBER: _ClassVar[int]
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    REJECTION_FIELD_NUMBER: _ClassVar[int]
    BEAT_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    DAEMONS_FIELD_NUMBER: _ClassVar[int]
    HEAD_NUMBER_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    change: AdChange
    word: Word
    synced: _common_pb2.Empty
    welcome: Welcome
    turn: _common_pb2.Empty
    rejection: Rejection
    beat: _common_pb2.Empty
    probe: _common_pb2.Empty
    daemons: int
    head_number: int
    head: bytes
    def __init__(self, change: _Optional[_Union[AdChange, _Mapping]] = ..., word: _Optional[_Union[Word, _Mapping]] = ..., synced: _Optional[_Union[_common_pb2.Empty, _Mapping]] = ..., welcome: _Optional[_Union[Welcome, _Mapping]] = ..., turn: _Optional[_Union[_common_pb2.Empty, _Mapping]] = ..., rejection: _Optional[_Union[Rejection, _Mapping]] = ..., beat: _Optional[_Union[_common_pb2.Empty, _Mapping]] = ..., probe: _Optional[_Union[_common_pb2.Empty, _Mapping]] = ..., daemons: _Optional[int] = ..., head_number: _Optional[int] = ..., head: _Optional[bytes] = ...) -> None: ...

class ToCollectorBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[ToCollector]
    def __init__(self, items: _Optional[_Iterable[_Union[ToCollector, _Mapping]]] = ...) -> None: ...

class FromCollectorBatch(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[FromCollector]
    def __init__(self, items: _Optional[_Iterable[_Union[FromCollector, _Mapping]]] = ...) -> None: ...
