"""How much memory a job's processes use together."""

import os
import time

from launcher.frames import read_file
from launcher.tree import ProcessTable

_PAGE_KIB = os.sysconf("SC_PAGE_SIZE") // 1024
_LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")


def descendants(root: int) -> list[int]:
    if not _LISTS_CHILDREN:
        return ProcessTable().below(root)
    found = [root]
    for pid in found:
        try:
            threads = os.listdir(f"/proc/{pid}/task")
        except OSError:
            continue
        for thread in threads:
            try:
                found += map(int, read_file(f"/proc/{pid}/task/{thread}/children").split())
            except OSError:
                continue
    return found[1:]


def table_below(roots: list[int]) -> ProcessTable:
    """Where the kernel lists children, the machine's other processes cost nothing."""
    if not _LISTS_CHILDREN:
        return ProcessTable()
    return ProcessTable([pid for root in roots for pid in descendants(root)])


def cpu_nanoseconds(pids: list[int]) -> int:
    """Of all their threads. 0 if one of them has gone, or the kernel does not say."""
    total = 0
    try:
        for pid in pids:
            total += time.clock_gettime_ns(~pid << 3 | 2)  # As clock_getcpuclockid(3) makes it.
    except OSError:
        return 0
    return total


def resident_kib(pids: list[int]) -> int:
    """Quick, but a page that several of them share counts for each."""
    pages = 0
    for pid in pids:
        try:
            pages += int(read_file(f"/proc/{pid}/statm").split()[1])
        except OSError:
            continue
    return pages * _PAGE_KIB


def used_kib(pids: list[int]) -> tuple[int, int]:
    """All that is resident, and the part that no file backs. Shared pages count once.

    A process that is just being born may count twice, so a surprise deserves a second reading.
    """
    total = unbacked = 0
    for pid in pids:
        sizes = _sizes(f"/proc/{pid}/smaps_rollup")
        if b"Pss_Anon" in sizes:
            total += sizes[b"Pss"]
            unbacked += sizes[b"Pss_Anon"] + sizes[b"Pss_Shmem"]
            continue
        status = _sizes(f"/proc/{pid}/status")  # An old kernel, or a setuid program.
        share = sizes.get(b"Pss", status.get(b"VmRSS", 0))
        total += share
        unbacked += min(share, status.get(b"RssAnon", share) + status.get(b"RssShmem", 0))
    return total, unbacked


def _sizes(path: str) -> dict[bytes, int]:
    try:
        rows = [line.split() for line in read_file(path).splitlines() if line.endswith(b" kB")]
    except OSError:
        return {}
    return {row[0][:-1]: int(row[1]) for row in rows if len(row) == 3 and row[1].isdigit()}
