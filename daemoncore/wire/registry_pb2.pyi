from daemoncore.wire import common_pb2 as _common_pb2
from daemoncore.wire import lifeline_pb2 as _lifeline_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Greeting(_message.Message):
    __slots__ = ("papers", "name", "rights", "revoked", "collectors", "invite_secret", "pool_secret")
    PAPERS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RIGHTS_FIELD_NUMBER: _ClassVar[int]
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    COLLECTORS_FIELD_NUMBER: _ClassVar[int]
    INVITE_SECRET_FIELD_NUMBER: _ClassVar[int]
    POOL_SECRET_FIELD_NUMBER: _ClassVar[int]
    papers: _lifeline_pb2.Papers
    name: str
    rights: _containers.RepeatedScalarFieldContainer[str]
    revoked: _containers.RepeatedScalarFieldContainer[str]
    collectors: _containers.RepeatedScalarFieldContainer[str]
    invite_secret: str
    pool_secret: str
    def __init__(self, papers: _Optional[_Union[_lifeline_pb2.Papers, _Mapping]] = ..., name: _Optional[str] = ..., rights: _Optional[_Iterable[str]] = ..., revoked: _Optional[_Iterable[str]] = ..., collectors: _Optional[_Iterable[str]] = ..., invite_secret: _Optional[str] = ..., pool_secret: _Optional[str] = ...) -> None: ...

class StoredAlly(_message.Message):
    __slots__ = ("ally", "rights_there", "collectors", "secret_hash", "registry_address", "secret")
    ALLY_FIELD_NUMBER: _ClassVar[int]
    RIGHTS_THERE_FIELD_NUMBER: _ClassVar[int]
    COLLECTORS_FIELD_NUMBER: _ClassVar[int]
    SECRET_HASH_FIELD_NUMBER: _ClassVar[int]
    REGISTRY_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    ally: _lifeline_pb2.Ally
    rights_there: _containers.RepeatedScalarFieldContainer[str]
    collectors: _containers.RepeatedScalarFieldContainer[str]
    secret_hash: bytes
    registry_address: str
    secret: str
    def __init__(self, ally: _Optional[_Union[_lifeline_pb2.Ally, _Mapping]] = ..., rights_there: _Optional[_Iterable[str]] = ..., collectors: _Optional[_Iterable[str]] = ..., secret_hash: _Optional[bytes] = ..., registry_address: _Optional[str] = ..., secret: _Optional[str] = ...) -> None: ...

class JoinRequest(_message.Message):
    __slots__ = ("invite_secret", "name", "roles", "machine_secret", "token_public_key", "certificate_public_key")
    INVITE_SECRET_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    MACHINE_SECRET_FIELD_NUMBER: _ClassVar[int]
    TOKEN_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    invite_secret: str
    name: str
    roles: _containers.RepeatedScalarFieldContainer[str]
    machine_secret: str
    token_public_key: bytes
    certificate_public_key: bytes
    def __init__(self, invite_secret: _Optional[str] = ..., name: _Optional[str] = ..., roles: _Optional[_Iterable[str]] = ..., machine_secret: _Optional[str] = ..., token_public_key: _Optional[bytes] = ..., certificate_public_key: _Optional[bytes] = ...) -> None: ...

class FollowRequest(_message.Message):
    __slots__ = ("machine_secret", "granted_at", "collector_address")
    MACHINE_SECRET_FIELD_NUMBER: _ClassVar[int]
    GRANTED_AT_FIELD_NUMBER: _ClassVar[int]
    COLLECTOR_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    machine_secret: str
    granted_at: float
    collector_address: str
    def __init__(self, machine_secret: _Optional[str] = ..., granted_at: _Optional[float] = ..., collector_address: _Optional[str] = ...) -> None: ...

class LeaveRequest(_message.Message):
    __slots__ = ("machine_secret",)
    MACHINE_SECRET_FIELD_NUMBER: _ClassVar[int]
    machine_secret: str
    def __init__(self, machine_secret: _Optional[str] = ...) -> None: ...

class Grant(_message.Message):
    __slots__ = ("name", "roles", "charter", "certificates", "authority_pem", "token_public_key", "ticket_public_key", "granted_at", "expires_at", "papers")
    class CertificatesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    CHARTER_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATES_FIELD_NUMBER: _ClassVar[int]
    AUTHORITY_PEM_FIELD_NUMBER: _ClassVar[int]
    TOKEN_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    TICKET_PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    GRANTED_AT_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    PAPERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    roles: _containers.RepeatedScalarFieldContainer[str]
    charter: str
    certificates: _containers.ScalarMap[str, bytes]
    authority_pem: bytes
    token_public_key: bytes
    ticket_public_key: bytes
    granted_at: float
    expires_at: float
    papers: _lifeline_pb2.Papers
    def __init__(self, name: _Optional[str] = ..., roles: _Optional[_Iterable[str]] = ..., charter: _Optional[str] = ..., certificates: _Optional[_Mapping[str, bytes]] = ..., authority_pem: _Optional[bytes] = ..., token_public_key: _Optional[bytes] = ..., ticket_public_key: _Optional[bytes] = ..., granted_at: _Optional[float] = ..., expires_at: _Optional[float] = ..., papers: _Optional[_Union[_lifeline_pb2.Papers, _Mapping]] = ...) -> None: ...

class Standing(_message.Message):
    __slots__ = ("grant", "revoked", "collectors", "uid_domain", "allies")
    GRANT_FIELD_NUMBER: _ClassVar[int]
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    COLLECTORS_FIELD_NUMBER: _ClassVar[int]
    UID_DOMAIN_FIELD_NUMBER: _ClassVar[int]
    ALLIES_FIELD_NUMBER: _ClassVar[int]
    grant: Grant
    revoked: _containers.RepeatedScalarFieldContainer[str]
    collectors: _containers.RepeatedScalarFieldContainer[str]
    uid_domain: str
    allies: _containers.RepeatedCompositeFieldContainer[_lifeline_pb2.Ally]
    def __init__(self, grant: _Optional[_Union[Grant, _Mapping]] = ..., revoked: _Optional[_Iterable[str]] = ..., collectors: _Optional[_Iterable[str]] = ..., uid_domain: _Optional[str] = ..., allies: _Optional[_Iterable[_Union[_lifeline_pb2.Ally, _Mapping]]] = ...) -> None: ...
