"""What a job's ad records of its runs and holds, under HTCondor's names."""

from classad import ClassAd, typed
from classad.packing import difference
from classad.stored import trusted
from daemoncore.wire.claims_pb2 import UsageSoFar
from daemoncore.wire.common_pb2 import Hold
from daemoncore.wire.run_pb2 import RunEnded

_MEMORY_USAGE = trusted("((ResidentSetSize + 1023) / 1024)")
_STATUS = frozenset({"JobStatus", "LastJobStatus", "EnteredCurrentStatus"})


def note_match(ad: ClassAd, slot: ClassAd, now: float, pool: str = "") -> None:
    if "JobCurrentStartDate" in ad:
        ad["JobLastStartDate"] = ad["JobCurrentStartDate"]
    else:
        ad["JobStartDate"] = int(now)
    ad["JobCurrentStartDate"] = ad["ShadowBday"] = ad["LastMatchTime"] = int(now)
    ad["RemoteHost"] = typed.text(slot, "Name")
    if pool:
        ad["RemotePool"] = pool
    ad["StartdIpAddr"] = typed.text(slot, "MyAddress")
    ad["CurrentHosts"] = 1
    for resource in ("Cpus", "Disk", "Memory"):
        ad[f"{resource}Provisioned"] = typed.integer(slot, resource)
    for counter in ("JobRunCount", "NumJobMatches", "NumShadowStarts"):
        _add(ad, counter, 1)


def note_nodes(ad: ClassAd, own_slots: list[str], all_slots: list[str]) -> None:
    """For a job of a parallel cluster, after `note_match`."""
    ad["CurrentHosts"], ad["RemoteHosts"] = len(own_slots), ",".join(own_slots)
    ad["AllRemoteHosts"] = ",".join(all_slots)


def note_nodes_gone(ad: ClassAd) -> None:
    ad["LastRemoteHosts"] = ad.pop("RemoteHosts", "")


def undo_match(ad: ClassAd, before: ClassAd, matched: ClassAd) -> None:
    """For a run that the startd refused. It keeps the edits that were made meanwhile."""
    changed, _ = difference(before, matched)
    for name in changed.keys() - _STATUS:
        if name in before:
            ad[name] = before[name]
        else:
            ad.pop(name, None)


def note_start(ad: ClassAd, now: float) -> None:
    ad["JobCurrentStartExecutingDate"] = int(now)
    _add(ad, "NumJobStarts", 1)


def note_suspension(ad: ClassAd, now: float) -> None:
    ad["LastSuspensionTime"] = int(now)
    _add(ad, "TotalSuspensions", 1)


def note_continuation(ad: ClassAd, now: float) -> None:
    if since := typed.integer(ad, "LastSuspensionTime"):
        _add(ad, "CumulativeSuspensionTime", max(0, int(now) - max(0, since)))
        ad["LastSuspensionTime"] = 0


def note_end(ad: ClassAd, ended: RunEnded, seconds: float) -> None:
    ad["LastRemoteHost"] = ad.pop("RemoteHost", "")
    if "RemotePool" in ad:
        ad["LastRemotePool"] = ad.pop("RemotePool")
    elif "LastRemotePool" in ad:
        del ad["LastRemotePool"]
    ad.pop("ShadowBday", None)
    ad["CurrentHosts"] = 0
    ad["LastRemoteWallClockTime"] = seconds = float(round(max(seconds, 0)))
    _add(ad, "RemoteWallClockTime", seconds)
    if ended.keeper_was_killed:
        _add(ad, "NumKeepersKilled", 1)
    if not ended.HasField("usage"):
        return
    usage = ended.usage
    ad["RemoteUserCpu"], ad["RemoteSysCpu"] = usage.user_cpu_seconds, usage.system_cpu_seconds
    _add(ad, "CumulativeRemoteUserCpu", usage.user_cpu_seconds)
    _add(ad, "CumulativeRemoteSysCpu", usage.system_cpu_seconds)
    _add(ad, "BytesSent", float(usage.input_bytes))
    _add(ad, "BytesRecvd", float(usage.output_bytes))
    if usage.wall_seconds > 0:
        ad["CpusUsage"] = (usage.user_cpu_seconds + usage.system_cpu_seconds) / usage.wall_seconds
    if usage.peak_memory_kib:
        note_memory(ad, usage.peak_memory_kib)
    if usage.disk_kib:
        ad["DiskUsage"] = usage.disk_kib


def note_usage(ad: ClassAd, usage: UsageSoFar) -> None:
    ad["RemoteUserCpu"], ad["RemoteSysCpu"] = usage.user_cpu_seconds, usage.system_cpu_seconds
    if usage.peak_memory_kib:
        note_memory(ad, usage.peak_memory_kib)
    if usage.peak_disk_kib:
        ad["DiskUsage"] = usage.peak_disk_kib


def note_memory(ad: ClassAd, peak_kib: int) -> None:
    ad["ResidentSetSize"], ad["MemoryUsage"] = peak_kib, _MEMORY_USAGE


def note_exit(ad: ClassAd, ended: RunEnded) -> None:
    ad["ExitBySignal"] = by_signal = ended.HasField("exit_signal")
    if by_signal:
        ad["ExitSignal"] = ended.exit_signal
    else:
        ad["ExitCode"] = ended.exit_code
    ad.pop("ExitCode" if by_signal else "ExitSignal", None)


def note_completion(ad: ClassAd) -> None:
    _add(ad, "NumJobCompletions", 1)
    _add(ad, "CommittedTime", typed.integer(ad, "LastRemoteWallClockTime"))


def note_hold(ad: ClassAd, hold: Hold) -> None:
    ad["HoldReason"], ad["HoldReasonCode"] = hold.reason, hold.code
    ad["HoldReasonSubCode"] = hold.subcode
    ad.pop("ReleaseReason", None)
    _add(ad, "NumHolds", 1)


def note_release(ad: ClassAd, reason: str) -> None:
    ad["ReleaseReason"] = reason
    ad.pop("NumKeepersKilled", None)
    for name in ("HoldReason", "HoldReasonCode", "HoldReasonSubCode"):
        if name in ad:
            ad[f"Last{name}"] = ad.pop(name)


def _add(ad: ClassAd, name: str, amount: float) -> None:
    """A user may have set a counter to anything. One that makes no sense starts again."""
    before = ad.get(name)
    sensible = type(before) in (int, float) and 0 <= before < 2**62
    ad[name] = before + amount if sensible else amount
