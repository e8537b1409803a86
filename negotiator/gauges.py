"""Usage against fair shares and quotas, as the metrics show them."""

from collections.abc import Iterator

from daemoncore.metrics.kinds import Reading
from daemoncore.metrics.seats import Seats
from daemoncore.metrics.table import GROUP_QUOTA, GROUP_USAGE, SUBMITTER_TARGET, SUBMITTER_USAGE
from negotiator.ledger import Ledger
from negotiator.matchmaker import Matchmaker


class ShareGauges:
    def __init__(self, matchmaker: Matchmaker) -> None:
        self._matchmaker = matchmaker
        self._submitters, self._groups = Seats(), Seats()

    def __call__(self) -> Iterator[Reading]:
        matchmaker, pool = self._matchmaker, self._matchmaker.pool
        waiting = {pool.demand.by_key[key].submitter for key in pool.demand.waiting}
        rules = matchmaker.settings.rules
        ledger = Ledger(rules, matchmaker.accountant, [pool.slots.usage], waiting)
        self._groups.assign({group.name: quota.own for group, quota in ledger.quotas.items()})
        for group, quota in ledger.quotas.items():
            yield GROUP_QUOTA.at(quota.own, self._groups.label(group.name))
            yield GROUP_USAGE.at(0, self._groups.label(group.name))
        standings = {name: ledger.standing(name) for name in waiting.union(ledger.used)}
        self._submitters.assign({name: max(s.usage, s.share) for name, s in standings.items()})
        for name, standing in standings.items():
            yield SUBMITTER_USAGE.at(standing.usage, self._submitters.label(name))
            yield SUBMITTER_TARGET.at(standing.share, self._submitters.label(name))
            yield GROUP_USAGE.at(standing.usage, self._groups.label(standing.group))
