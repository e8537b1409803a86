"""Wires the startd together."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from typing import Any

from condorfiles.config import Config
from condorfiles.errors import FileError
from daemoncore.clients.collector_link import CollectorLink
from daemoncore.daemon import Daemon, run
from daemoncore.identity.hearsay import Hearsay
from daemoncore.identity.login import account_name
from daemoncore.identity.passes import pool_id
from daemoncore.requests import POOL_ID
from daemoncore.wire import starters_pb2
from daemoncore.wire.lifeline_pb2 import Order
from daemoncore.wire.server import Server
from startd.advertising import Advertiser
from startd.clock import SteadyClock
from startd.cod.notes import read_notes, write_notes
from startd.core import Core
from startd.cron import Cron
from startd.cron_jobs import Reading, cron_jobs
from startd.effects import (
    DoubtRuntimes,
    NoteSuspensions,
    Redial,
    SummonStarter,
    TellSchedd,
    TellStarter,
)
from startd.fetcher import FETCHER, Fetcher, with_own_tickets
from startd.gauges import slot_gauges
from startd.guests import Guests
from startd.hooks import Hooks
from startd.inventory import inventory_commands, take_inventory
from startd.machine import Machine, describe, usable_disk_kib
from startd.probes import Probes, Wanted
from startd.schedds import Schedds
from startd.sensors import Sensors
from startd.starters import Starters, accounts_with_runs
from startd.ticker import Ticker
from startd.url_methods import UrlMethods

_COLLECTOR_PATIENCE_SECONDS = 10
_ACKNOWLEDGEMENT_SECONDS = 5
_HOOK_PATIENCE_SECONDS = 2

_log = logging.getLogger("startd")


async def serve(daemon: Daemon) -> None:
    login, disk_kib = daemon.login, usable_disk_kib(daemon.config)
    inventory = await take_inventory(daemon.config, {})
    url_methods, hearsay, guests = UrlMethods(), Hearsay(daemon), Guests(daemon)

    def machine(config: Config) -> Machine:
        ad = daemon.ad("Machine", daemon.public_name())
        ad.update(url_methods.attributes(config))
        ad[POOL_ID] = pool_id(login.authority_pem)
        return describe(config, ad, disk_kib, inventory)

    async def ask_plugins(config: Config) -> None:
        if await url_methods.probe(config):
            try:
                configure(daemon.config, rerun=False)
            except FileError as error:
                _log.error("Keeping the old settings: %s", error)

    def flush() -> None:
        for action in core.take_actions():
            if isinstance(action, TellStarter):
                starters.send(action.account, action.item)
            elif isinstance(action, TellSchedd) and action.schedd == FETCHER:
                fetcher.receive(action.item)
            elif isinstance(action, TellSchedd):
                schedds.send(action.schedd, action.item)
            elif isinstance(action, SummonStarter):
                starters.crew.summon(action.account)
            elif isinstance(action, Redial):
                schedds.redial(action.schedd)
            elif isinstance(action, DoubtRuntimes):
                probes.doubt()
            elif isinstance(action, NoteSuspensions):
                write_notes(notes_file, action.by_run)
            else:
                advertiser.tell(action.word)
        core.slots.extras.follow()
        advertiser.wake()
        ticker.stir()

    def tick() -> float:
        if core.is_poll_due(elapsed := time.monotonic() - began):
            sense()
        core.on_tick(elapsed, time.time())
        flush()
        fetcher.on_tick()
        ad_seconds = advertiser.refresh_every(daemon.config.number("UPDATE_INTERVAL"))
        return 0 if fetcher.hooks else min(ad_seconds, core.rest_seconds(elapsed))

    def sense() -> None:
        now = time.time()
        core.load.on_reading(sensors.read(daemon.config.words("CONSOLE_DEVICES"), now), now)

    probed: list[Reading] = []
    reported: list[Reading] = []

    def on_probes(found: dict[str, Any]) -> None:
        probed[:] = [Reading(found, frozenset())] if found else []
        on_readings(reported)

    def on_readings(readings: list[Reading]) -> None:
        reported[:] = readings
        core.slots.extras.on_readings(probed + reported)
        if core.slots.changed:
            core.review(time.time())
            flush()

    def on_reconfig(config: Config) -> None:
        daemon.spawn(ask_plugins(config))
        counted = inventory_commands(config).keys()
        for name in inventory.keys() - counted:
            del inventory[name]
        if counted:
            daemon.spawn(count_again(config))
        if counted == inventory.keys():  # Or the slots may need what is yet to be counted.
            configure(config, rerun=True)

    async def count_again(config: Config) -> None:
        found = await take_inventory(config, inventory)
        if config is daemon.config:
            inventory.update(found)
            try:
                configure(config, rerun=False)
            except FileError as error:
                _log.error("Keeping the old settings: %s", error)

    def configure(config: Config, *, rerun: bool) -> None:
        described, jobs, hooks = machine(config), cron_jobs(config), Hooks(config)
        wanted = Wanted.of(config)
        fetcher.hooks = hooks
        if not daemon.stopping.is_set():
            cron.configure(jobs, rerun=rerun)
            probes.configure(wanted)
        core.slots.reconfigure(described, time.time())
        sense()
        core.review(time.time())
        flush()
        advertiser.refresh()

    def on_stop_order(order: Order) -> None:
        core.on_stop_order(order, time.time())
        flush()

    account, check = account_name(os.geteuid()), with_own_tickets(hearsay.checking(guests.check))
    recovering = accounts_with_runs(daemon.folder)
    clock = SteadyClock.of_this_machine()
    core = Core(login.name, machine(daemon.config), account, check, recovering, time.time(), clock)
    core.claims.is_still_lent = guests.is_still_lent
    notes_file = daemon.folder.private / "displaced-jobs.json"
    core.lender.notes.by_run = read_notes(notes_file)
    sensors = Sensors()
    sense()
    core.review(time.time())
    server = Server()
    starters = Starters(daemon, core, server.listen_locally(), flush)
    server.add(starters_pb2, starters, starters.crew.authenticate)
    schedds = Schedds(daemon, core, flush, hearsay.heeds, guests)
    collector = CollectorLink(daemon, schedds)
    advertiser = Advertiser(core.slots, collector)
    fetcher, cron = Fetcher(daemon, core, account, flush), Cron(daemon.spawn, on_readings)
    began, ticker = time.monotonic(), Ticker(tick)
    cron.configure(cron_jobs(daemon.config))
    probes = Probes(daemon.spawn, on_probes)
    probes.configure(Wanted.of(daemon.config))
    daemon.spawn(ask_plugins(daemon.config))
    daemon.on_reconfig.append(on_reconfig)
    daemon.meters.sources.append(lambda: slot_gauges(core.slots))
    await server.start()

    for name in recovering:
        starters.crew.summon(name)
    await _until(lambda: not core.recovering or daemon.stop_order >= Order.STOP_FAST)
    schedds.evict_unwelcome()
    fetcher.start()
    advertiser.refresh()
    guests.attach(collector, schedds.on_word)
    daemon.spawn(collector.run())
    await collector.wait_synced(_COLLECTOR_PATIENCE_SECONDS)
    ad, running = core.slots.machine.ad, sum(slot.job is not None for slot in core.slots)
    _log.info(
        "The machine has %s core(s) and %s MiB in %d slot(s), with %d job(s) running.",
        *(ad.get("TotalCpus"), ad.get("TotalMemory"), len(core.slots.by_name), running),
    )
    daemon.ready()

    await daemon.stopping.wait()
    daemon.on_stop_order.append(on_stop_order)
    on_stop_order(daemon.stop_order)
    await _until(lambda: daemon.stop_order == Order.STEP_ASIDE or not core.is_busy())
    if daemon.stop_order != Order.STEP_ASIDE:
        # A result that is not acknowledged in time stays on disk for the next start.
        await _until(lambda: not core.awaits_acknowledgement(), _ACKNOWLEDGEMENT_SECONDS)
    await _until(lambda: not fetcher.is_busy(), _HOOK_PATIENCE_SECONDS)
    await asyncio.gather(fetcher.stop(), cron.stop(), probes.stop())
    await starters.crew.stop(daemon.stop_order)


async def _until(condition: Callable[[], bool], seconds: float = float("inf")) -> None:
    """Only for starting and stopping, where a few milliseconds do not count."""
    give_up_at = time.monotonic() + seconds
    while not condition() and time.monotonic() < give_up_at:
        await asyncio.sleep(0.02)


if __name__ == "__main__":
    run("startd", serve)
