"""How much memory a job may use in its slot."""

from functools import lru_cache

from classad import ClassAd, ExprTree
from classad.packing import unpack
from classad.stored import unparse
from classad.typed import integer, text
from condorfiles.knobs import find

MOST_SLOTS_REMEMBERED = 512  # Jobs come to a machine's slots in turn, so a cache must hold all.


def memory_limit_mib(ad: ClassAd, slot_ad: bytes) -> int:
    """0 if there is none."""
    _, memory_mib, policy = _slot(slot_ad)
    applies = policy == "hard" or (policy == "requested" and asks_for_memory(ad))
    return memory_mib if applies else 0


def slot_cpus(slot_ad: bytes) -> int:
    return _slot(slot_ad)[0]


@lru_cache(maxsize=MOST_SLOTS_REMEMBERED)
def _slot(slot_ad: bytes) -> tuple[int, int, str]:
    ad = unpack(slot_ad)
    policy = text(ad, "MemoryLimitPolicy", "requested")
    return max(integer(ad, "Cpus", 1), 1), max(integer(ad, "Memory"), 0), policy


def asks_for_memory(ad: ClassAd) -> bool:
    """condor_submit notes a site's own default, so an edit or a transform counts as asking."""
    if "RequestMemory" not in ad:
        return False
    request = ad.stored("RequestMemory")
    if "DefaultRequestMemory" in ad:
        return unparse(request) != unparse(ad.stored("DefaultRequestMemory"))
    return not (isinstance(request, ExprTree) and _is_built_in(unparse(request)))


@lru_cache(maxsize=64)
def _is_built_in(request: str) -> bool:
    knob = find("JOB_DEFAULT_REQUESTMEMORY")
    assert knob
    return _squeezed(request) == _squeezed(knob.default)


def _squeezed(expression: str) -> str:
    return "".join(expression.lower().split()).replace("=!=", "isnt")
