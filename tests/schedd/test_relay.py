"""The tunnel's relay, on real sockets."""

import asyncio
import gc
import os
import random
import socket

from schedd.relay import relay


def test_data_passes_whole_both_ways_and_a_close_frees_every_descriptor():
    data = random.Random(1).randbytes(5 * 2**20)

    async def scene():
        (left, one), (other, right) = socket.socketpair(), socket.socketpair()
        with left, one, other, right:
            for end in (left, one, other, right):
                end.setblocking(False)
            gc.collect()  # Or earlier tests' descriptors may close meanwhile.
            before = set(os.listdir("/proc/self/fd"))
            loop, relaying = asyncio.get_running_loop(), asyncio.create_task(relay(one, other))
            for source, sink in ((left, right), (right, left)):
                sending, got = asyncio.create_task(loop.sock_sendall(source, data)), bytearray()
                while len(got) < len(data):
                    got += await loop.sock_recv(sink, 2**14)
                await sending
                assert got == data
            left.shutdown(socket.SHUT_RDWR)
            await relaying
            assert set(os.listdir("/proc/self/fd")) == before

    asyncio.run(scene())
