"""Asks a daemon who it takes the caller for."""

from contextlib import closing

from daemoncore.clients.connection import Connection
from daemoncore.wire.common_pb2 import Empty
from daemoncore.wire.ping_pb2 import Standing


def ping(connection: Connection) -> Standing:
    with closing(connection):
        return connection.call("/kuntur.Ping/Identify", Empty(), Standing)
