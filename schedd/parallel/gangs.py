"""Running parallel jobs. Each node has a run, and the cluster's jobs have runs that sum them up."""

import secrets
from collections import defaultdict
from collections.abc import Sequence

from classad import typed
from classad.packing import pack_own
from daemoncore import parallel
from daemoncore.wire.channel import wire_text
from daemoncore.wire.claims_pb2 import UsageSoFar
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.jobs import HoldCode
from daemoncore.wire.run_pb2 import RunEnded, RunStarted, Suspension
from schedd import job_events, match_macros, records
from schedd.effects import Effects
from schedd.exit_policy import Verdict
from schedd.jobs import NO_STARTD, Claim, Cluster, Gang, Job, JobState, Node, Run
from schedd.outbox import Outbox
from schedd.parallel import fate
from schedd.parallel.node_ads import node_ad
from schedd.parallel.spares import Spare
from schedd.queue import JobQueue
from schedd.run_counts import count_wait
from schedd.runs import Runs

# After node 0 has exited. The others are often just finishing, and would lose their outputs.
LINGER_SECONDS = 3
_KNOWN_AT_THE_START = ("JobStatus", "CurrentHosts", "RemoteHosts", "AllRemoteHosts")


class Gangs:
    def __init__(self, effects: Effects, queue: JobQueue, runs: Runs, outbox: Outbox) -> None:
        self._effects, self._queue, self._runs, self._outbox = effects, queue, runs, outbox
        self.by_cluster: dict[Cluster, Gang] = {}
        self._lingering: dict[Gang, float] = {}  # Until when.
        self._elapsed = 0.0

    def adopt(self, gang: Gang) -> None:
        """One that an earlier schedd has started."""
        self.by_cluster[gang.jobs[0].cluster] = gang
        for node in gang.nodes:
            if node.run:
                self._runs.track(node, node.run)
        if any(job.run and job.run.stopping for job in gang.jobs):
            self._stop_others(gang)
        for node in gang.nodes:
            self._heed_end(node)

    def begin(self, places: Sequence[tuple[Job, Spare]], now: float) -> bool:
        """Has all nodes start. If one's `$$()` can't be filled in, the job is held instead."""
        gang = Gang(list(dict.fromkeys(job for job, _ in places)))
        matched_ads = {job: pack_own(job.ad) for job in gang.jobs}
        try:
            for number, (job, spare) in enumerate(places):
                ad = node_ad(job.ad, number, len(places), spare, now)
                node = Node(job.cluster, job.proc, ad, JobState.RUNNING, gang=gang, job=job)
                node.number = number
                gang.nodes.append(node)
        except match_macros.CannotExpand as error:
            hold = Hold(code=HoldCode.UNSPECIFIED, reason=wire_text(str(error)))
            for job in gang.jobs:
                self._runs.hold(job, hold, now)
            return False
        self.by_cluster[gang.jobs[0].cluster] = gang
        all_names, spares_of = _names([spare for _, spare in places]), defaultdict(list)
        for job, spare in places:
            spares_of[job].append(spare)
        for job, own in spares_of.items():
            job.ad[parallel.NODES] = len(places)
            job.ad.update(own[0].claim.match_attributes)
            records.note_match(job.ad, own[0].slot, now, own[0].claim.pool)
            records.note_nodes(job.ad, _names(own), all_names)
            count_wait(job.ad, now)
            self._queue.move(job, JobState.RUNNING, now)
            run = Run(secrets.token_hex(8), Claim("", NO_STARTD), pack_own(job.ad), "", 0, now)
            run.gang, run.began_elapsed = gang, self._runs.elapsed
            self._runs.track(job, run)
        for node, (job, spare) in zip(gang.nodes, places, strict=True):
            node.ad.update({name: job.ad[name] for name in _KNOWN_AT_THE_START})
            self._runs.launch(node, spare.claim, spare.slot, matched_ads[job], now)
            self._effects.touch_node(node)
        return True

    def on_started(self, node: Node, run: Run, started: RunStarted, now: float) -> None:
        if run.executing:  # A startd repeats itself only on a new stream.
            self._outbox.log(node.job, job_events.reconnected(node, now))
            return
        run.executing = True
        self._effects.touch_node(node)
        if node.job.run and not node.job.run.stopping:
            self._outbox.log(node.job, job_events.node_executing(node, now))
        for job in node.gang.jobs:
            if job.run and not job.run.executing:
                self._runs.on_started(job, job.run, RunStarted(), now)

    def on_suspension(self, node: Node, _run: Run, report: Suspension, now: float) -> None:
        """One suspended node stalls them all."""
        node.is_suspended = report.suspended
        is_any = any(each.is_suspended for each in node.gang.live)
        whole = Suspension(suspended=is_any, processes=report.processes)
        for job in node.gang.jobs:
            if job.run:
                self._runs.on_suspension(job, job.run, whole, now)

    def on_usage(self, node: Node, usage: UsageSoFar) -> None:
        node.usage = usage
        parts = [each.usage for each in node.gang.nodes if each.usage and each.job is node.job]
        whole = UsageSoFar(
            peak_memory_kib=max(each.peak_memory_kib for each in parts),
            peak_disk_kib=max(each.peak_disk_kib for each in parts),
            user_cpu_seconds=sum(each.user_cpu_seconds for each in parts),
            system_cpu_seconds=sum(each.system_cpu_seconds for each in parts),
        )
        self._runs.on_usage(node.job, whole)

    def on_ended(self, node: Node, run: Run, ended: RunEnded, now: float) -> None:
        """Its outputs are put in place now. The job ends once those of all nodes are."""
        counts = not any(job.run and job.run.stopping for job in node.gang.jobs)
        outputs = self._runs.close(node, run, ended, counts=counts)
        node.ended = ended
        self._effects.touch_node(node)
        events = []
        if counts and ended.outcome == RunEnded.EXITED and ended.WhichOneof("exit"):
            records.note_exit(node.ad, ended)
            events = job_events.node_terminated(node, now, ended.usage)
        self._outbox.result(node.job, events, outputs)
        self._heed_end(node)
        self._queue.lobby.stirred.add(node.cluster)

    def on_tick(self, elapsed: float) -> None:
        self._elapsed = elapsed
        for gang in [gang for gang, until in self._lingering.items() if until <= elapsed]:
            self._stop_others(gang)

    def finish_if_due(self, cluster: Cluster, now: float) -> None:
        gang = self.by_cluster.get(cluster)
        if gang and not (gang.live or any(job.undelivered for job in gang.jobs)):
            self.finish(gang, now)

    def finish(self, gang: Gang, now: float) -> None:
        """No node runs any more. One job's policy decides, and the cluster's others follow."""
        del self.by_cluster[gang.jobs[0].cluster]
        self._lingering.pop(gang, None)
        self._effects.changes.ended_gangs.append(gang.jobs[0].cluster.id)
        decider, ended = fate.fate_of(gang)
        if stopped := next((job for job in gang.jobs if job.run and job.run.stopping), None):
            reason = f"Job {stopped} of the same parallel job was {stopped.state.name.lower()}"
            ended = RunEnded(outcome=RunEnded.STOPPED, reason=reason)
        verdict: Verdict | None = None
        for job in sorted(gang.jobs, key=lambda job: job is not decider.job):
            assert job.run
            ended.usage.CopyFrom(fate.total_usage(n for n in gang.nodes if n.job is job))
            records.note_nodes_gone(job.ad)
            verdict = self._runs.on_ended(job, job.run, ended, now, verdict) or verdict
            ended.ClearField("hold")  # Only the node that was short of memory gets more.

    def _heed_end(self, node: Node) -> None:
        gang = node.gang
        if node.ended and fate.has_failed(node.ended):
            self._stop_others(gang)
        elif node.ended and node.number == 0 and not fate.waits_for_all(gang):
            self._lingering.setdefault(gang, self._elapsed + LINGER_SECONDS)

    def _stop_others(self, gang: Gang) -> None:
        self._lingering.pop(gang, None)
        for node in gang.live:
            if node.run and "stop" not in node.run.orders:
                self._runs.vacate(node.run, fate.OVER)


def _names(spares: list[Spare]) -> list[str]:
    return [typed.text(spare.slot, "Name") for spare in spares]
