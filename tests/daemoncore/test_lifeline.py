"""The socket between a daemon and its parent."""

import asyncio
import socket
from contextlib import closing

import pytest
from pool_harness import DEADLINE

from daemoncore.lifeline import Lifeline
from daemoncore.wire.lifeline_pb2 import FromChild, ToChild


def pair():
    return [Lifeline(end) for end in socket.socketpair()]


async def failures(line):
    with closing(line):
        return [FromChild.FromString(data).failure async for data in line.messages()]


@pytest.mark.parametrize("pings_before, pings_after", [(0, 0), (1, 0), (0, 2)])
def test_last_words_are_heard_whatever_was_said_to_the_dead(pings_before, pings_after):
    async def scene():
        parent, child = pair()
        for _ in range(pings_before):
            parent.send(ToChild(ping=True))
        child.send(FromChild(failure="the port is taken"))
        child.close()
        for _ in range(pings_after):
            parent.send(ToChild(ping=True))
        return await failures(parent)

    assert asyncio.run(scene()) == ["the port is taken"]


def test_messages_that_outgrow_the_socket_arrive_whole_and_in_order():
    said = ["a" * 3_000_000, "", "b", "c" * 70_000]

    async def scene():
        parent, child = pair()
        with closing(parent), closing(child):
            for text in said:
                child.send(FromChild(failure=text))
            return [FromChild.FromString(await anext(parent.messages())).failure for _ in said]

    assert asyncio.run(scene()) == said


def test_a_message_that_is_too_long_ends_the_line_at_once():
    async def scene():
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(b"\xff\xff\xff\xff")
            return await asyncio.wait_for(failures(Lifeline(ours)), DEADLINE)

    assert asyncio.run(scene()) == []


@pytest.mark.parametrize("data", [b"\0\0", b"\0\0\0\x09abc"])
def test_a_message_that_is_cut_short_is_dropped(data):
    async def scene():
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(data)
        return await failures(Lifeline(ours))

    assert asyncio.run(scene()) == []


def test_closing_releases_a_listener():
    async def scene():
        parent, child = pair()
        with closing(child):
            listening = asyncio.create_task(failures(parent))
            await asyncio.sleep(0)
            parent.close()
            return await listening

    assert asyncio.run(scene()) == []
