from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Order(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    NO_ORDER: _ClassVar[Order]
    RECONFIGURE: _ClassVar[Order]
    STOP_PEACEFULLY: _ClassVar[Order]
    STOP_GRACEFULLY: _ClassVar[Order]
    STOP_FAST: _ClassVar[Order]
    STEP_ASIDE: _ClassVar[Order]
NO_ORDER: Order
RECONFIGURE: Order
STOP_PEACEFULLY: Order
STOP_GRACEFULLY: Order
STOP_FAST: Order
STEP_ASIDE: Order

class Papers(_message.Message):
    __slots__ = ("authority_pem", "token_public_key", "ticket_public_key", "signature")
    AUTHORITY_PEM_FIELD_NUMBER: _ClassVar[int]
    TOKEN_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    TICKET_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    authority_pem: bytes
    token_public_key: bytes
    ticket_public_key: bytes
    signature: bytes
    def __init__(self, authority_pem: _Optional[bytes] = ..., token_public_key: _Optional[bytes] = ..., ticket_public_key: _Optional[bytes] = ..., signature: _Optional[bytes] = ...) -> None: ...

class Ally(_message.Message):
    __slots__ = ("papers", "name", "rights", "name_pattern", "revoked")
    PAPERS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RIGHTS_FIELD_NUMBER: _ClassVar[int]
    NAME_PATTERN_FIELD_NUMBER: _ClassVar[int]
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    papers: Papers
    name: str
    rights: _containers.RepeatedScalarFieldContainer[str]
    name_pattern: str
    revoked: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, papers: _Optional[_Union[Papers, _Mapping]] = ..., name: _Optional[str] = ..., rights: _Optional[_Iterable[str]] = ..., name_pattern: _Optional[str] = ..., revoked: _Optional[_Iterable[str]] = ...) -> None: ...

class Login(_message.Message):
    __slots__ = ("refusal", "name", "token", "token_lifetime_seconds", "authority_pem", "addresses", "schedd_name", "papers", "certificate_pem", "certificate_key_pem", "token_public_key", "ticket_public_key", "ticket_private_key", "shadow_certificate_pem", "shadow_certificate_key_pem", "revoked", "machine_id", "proof_key", "collectors", "pool_domain", "allies")
    class AddressesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOKEN_LIFETIME_SECONDS_FIELD_NUMBER: _ClassVar[int]
    AUTHORITY_PEM_FIELD_NUMBER: _ClassVar[int]
    ADDRESSES_FIELD_NUMBER: _ClassVar[int]
    SCHEDD_NAME_FIELD_NUMBER: _ClassVar[int]
    PAPERS_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_PEM_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_KEY_PEM_FIELD_NUMBER: _ClassVar[int]
    TOKEN_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    TICKET_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    TICKET_PRIVATE_KEY_FIELD_NUMBER: _ClassVar[int]
    SHADOW_CERTIFICATE_PEM_FIELD_NUMBER: _ClassVar[int]
    SHADOW_CERTIFICATE_KEY_PEM_FIELD_NUMBER: _ClassVar[int]
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    MACHINE_ID_FIELD_NUMBER: _ClassVar[int]
    PROOF_KEY_FIELD_NUMBER: _ClassVar[int]
    COLLECTORS_FIELD_NUMBER: _ClassVar[int]
    POOL_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    ALLIES_FIELD_NUMBER: _ClassVar[int]
    refusal: str
    name: str
    token: str
    token_lifetime_seconds: float
    authority_pem: bytes
    addresses: _containers.ScalarMap[str, str]
    schedd_name: str
    papers: Papers
    certificate_pem: bytes
    certificate_key_pem: bytes
    token_public_key: bytes
    ticket_public_key: bytes
    ticket_private_key: bytes
    shadow_certificate_pem: bytes
    shadow_certificate_key_pem: bytes
    revoked: _containers.RepeatedScalarFieldContainer[str]
    machine_id: str
    proof_key: bytes
    collectors: _containers.RepeatedScalarFieldContainer[str]
    pool_domain: str
    allies: _containers.RepeatedCompositeFieldContainer[Ally]
    def __init__(self, refusal: _Optional[str] = ..., name: _Optional[str] = ..., token: _Optional[str] = ..., token_lifetime_seconds: _Optional[float] = ..., authority_pem: _Optional[bytes] = ..., addresses: _Optional[_Mapping[str, str]] = ..., schedd_name: _Optional[str] = ..., papers: _Optional[_Union[Papers, _Mapping]] = ..., certificate_pem: _Optional[bytes] = ..., certificate_key_pem: _Optional[bytes] = ..., token_public_key: _Optional[bytes] = ..., ticket_public_key: _Optional[bytes] = ..., ticket_private_key: _Optional[bytes] = ..., shadow_certificate_pem: _Optional[bytes] = ..., shadow_certificate_key_pem: _Optional[bytes] = ..., revoked: _Optional[_Iterable[str]] = ..., machine_id: _Optional[str] = ..., proof_key: _Optional[bytes] = ..., collectors: _Optional[_Iterable[str]] = ..., pool_domain: _Optional[str] = ..., allies: _Optional[_Iterable[_Union[Ally, _Mapping]]] = ...) -> None: ...

class ToChild(_message.Message):
    __slots__ = ("login", "order", "ping", "measure")
    LOGIN_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    PING_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    login: Login
    order: Order
    ping: bool
    measure: bool
    def __init__(self, login: _Optional[_Union[Login, _Mapping]] = ..., order: _Optional[_Union[Order, str]] = ..., ping: _Optional[bool] = ..., measure: _Optional[bool] = ...) -> None: ...

class Ready(_message.Message):
    __slots__ = ("address", "name")
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    address: str
    name: str
    def __init__(self, address: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Sample(_message.Message):
    __slots__ = ("name", "daemon", "labels", "numbers")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DAEMON_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    daemon: str
    labels: _containers.RepeatedScalarFieldContainer[str]
    numbers: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., daemon: _Optional[str] = ..., labels: _Optional[_Iterable[str]] = ..., numbers: _Optional[_Iterable[float]] = ...) -> None: ...

class Measures(_message.Message):
    __slots__ = ("samples",)
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    samples: _containers.RepeatedCompositeFieldContainer[Sample]
    def __init__(self, samples: _Optional[_Iterable[_Union[Sample, _Mapping]]] = ...) -> None: ...

class FromChild(_message.Message):
    __slots__ = ("ready", "failure", "pong", "measures")
    READY_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    PONG_FIELD_NUMBER: _ClassVar[int]
    MEASURES_FIELD_NUMBER: _ClassVar[int]
    ready: Ready
    failure: str
    pong: bool
    measures: Measures
    def __init__(self, ready: _Optional[_Union[Ready, _Mapping]] = ..., failure: _Optional[str] = ..., pong: _Optional[bool] = ..., measures: _Optional[_Union[Measures, _Mapping]] = ...) -> None: ...
