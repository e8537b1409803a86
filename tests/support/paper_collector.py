"""A collector whose daemons' streams are queues."""

import asyncio
from functools import wraps

import grpc

from classad import ClassAd
from classad.packing import pack
from collector.service import CollectorService
from collector.settings import Settings
from daemoncore.clients.collector_link import changed_ad
from daemoncore.identity.caller import Caller
from daemoncore.identity.charters import daemon_levels
from daemoncore.wire.collector_pb2 import SLOT_AD, AdChange, ToCollector, ToCollectorBatch, Watch
from daemoncore.wire.heads import KeptHeads
from daemoncore.wire.link import Stream

SETTINGS = Settings(True, "central", 30, 900, 2**22, 1000, 2**26, {})


def in_loop(test):
    async def and_tidy(work):
        try:
            await work
        finally:  # A stream that is cancelled starts the removal of its ads, in a new task.
            while others := asyncio.all_tasks() - {asyncio.current_task()}:
                for task in others:
                    task.cancel()
                await asyncio.wait(others)

    @wraps(test)
    def run(*arguments, **options):
        asyncio.run(and_tidy(test(*arguments, **options)))

    return run


async def when(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.001)


def own_ad(my_type, name, machine, address="127.0.0.1:0", **more):
    own = {"MyType": my_type, "Name": name, "Machine": machine, "MyAddress": f"<{address}>"}
    return ClassAd(own | more)


class PaperCollector:
    def __init__(self, **settings):
        self.settings = SETTINGS._replace(**settings)
        self.service = CollectorService("collector@central", ClassAd(), self.settings)

    def connect(self, role, machine, address="192.0.2.1", machine_id="", levels=None):
        name, levels = f"{role}@{machine_id or machine}", levels or daemon_levels(role)
        return Peer(self.service, Caller(name, role, levels, machine, address=address))

    async def watcher(self, *kinds):
        peer = self.connect("negotiator", "central")
        await peer.sync(*kinds or [SLOT_AD])
        return peer


class Peer:
    def __init__(self, service, caller):
        self.caller, self.heard, self.view = caller, [], {}
        self.heard_bytes, self._heads = 0, KeptHeads()
        self.reading = asyncio.Event()
        self.reading.set()
        self._sent, self._kinds = asyncio.Queue(), ()
        self.call = asyncio.create_task(service.attend(caller, Stream(self._sent.get, self._hear)))

    def send(self, **item):
        self._sent.put_nowait(ToCollectorBatch(items=[ToCollector(**item)]))

    def publish(self, kind, key, ad, **fields):
        data = ad if isinstance(ad, bytes) else pack(ClassAd(ad))
        self.send(change=AdChange(kind=kind, key=key, attributes=data, **fields))

    def slot(self, name, **more):
        ad = own_ad("Machine", name, self.caller.machine)
        ad.update(more)
        self.publish(SLOT_AD, name, ad)

    def change(self, name, deleted=(), **attributes):
        self.publish(SLOT_AD, name, attributes, form=AdChange.DIFFERENCE, deleted=deleted)

    async def sync(self, *kinds, keeps_heads=False):
        """Returns once the collector has dealt with all that was sent."""
        self._kinds, before = kinds or self._kinds, len(self.all("synced"))
        self.send(watch=Watch(kinds=self._kinds, keeps_heads=keeps_heads))
        await when(lambda: len(self.all("synced")) > before)

    async def leave(self):
        self._sent.put_nowait(grpc.aio.EOF)
        await self.call

    def all(self, kind):
        return [getattr(item, kind) for item in self.heard if item.HasField(kind)]

    async def refusals(self):
        await self.sync()
        return [rejection.reason for rejection in self.all("rejection")]

    async def names(self):
        await self.sync()
        return sorted(ad["Name"] for ad in self.view.values())

    async def _hear(self, batch):
        await self.reading.wait()
        for item in batch.items:
            self.heard_bytes += item.ByteSize()
            self._heads.restore(item)
            self.heard.append(item)
            if item.HasField("change"):
                key = item.change.source, item.change.key
                if (ad := changed_ad(self.view.pop(key, None), item.change)) is not None:
                    self.view[key] = ad
