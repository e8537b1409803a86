"""The slot that a new worker of a site would offer."""

from classad import ClassAd, ExprTree
from condorfiles.config import Config
from daemoncore.consumption import totals_of
from daemoncore.pilots.briefing import attributes_read, policy_ad
from daemoncore.pilots.names import BLOCK, ENDS_AT, TIME_LEFT
from daemoncore.pilots.sites import Site
from daemoncore.transfer.urls import built_in_methods

_ANY = 2**40
# A job that declares nearly a block's whole time would find less left once a worker has joined.
_STARTUP_SECONDS = 30
_FACTS = {
    "Arch": "ARCH",
    "OpSys": "OPSYS",
    "OpSysAndVer": "OPSYSANDVER",
    "OpSysName": "OPSYSNAME",
    "UidDomain": "UID_DOMAIN",
}


class Model:
    """A guess from the settings and from this machine, until a real worker has been seen."""

    def __init__(self, site: Site, config: Config) -> None:
        self.site, self.reads = site, attributes_read(site)
        self.is_sized = bool(site.cpus)  # Or one node goes ahead, to see what the site gives.
        amounts = {"Cpus": site.cpus or _ANY, "Memory": site.memory_mib or _ANY, "Disk": _ANY}
        # Where no scheduler hands GPUs out, a worker takes those that it finds.
        amounts["GPUs"] = site.gpus or (_ANY if site.route.kind in ("ssh", "local") else 0)
        ad = ClassAd({name: config.text(knob) for name, knob in _FACTS.items()} | amounts)
        ad.update(
            FileSystemDomain=site.files_domain,
            OpSysMajorVer=config.integer("OPSYSMAJORVER", 0),
            HasFileTransfer=True,
            HasFileTransferPluginMethods=",".join(built_in_methods()),
            HasJobTransferPlugins=True,
            HasIOProxy=True,
            PartitionableSlot=True,
            MachineResources=" ".join(amounts),
            Requirements=ExprTree("START"),
        )
        ad.update({f"{x}{n}": size for n, size in amounts.items() for x in ("Total", "TotalSlot")})
        ad.update(policy_ad(site))
        self._ad = ad

    def learn(self, slot: ClassAd) -> None:
        """From a worker's partitionable slot."""
        self._ad, self.is_sized = slot.copy(), True
        self._ad.update(totals_of(slot), NumDynamicSlots=0)

    def slot(self, now: float) -> ClassAd:
        usable = self.site.seconds - self.site.drain_seconds
        left = int(usable - min(_STARTUP_SECONDS, usable / 4))
        ad = self._ad.copy()
        ad.update({"Name": "slot1@", "Machine": "", BLOCK: ""})
        ad.update({ENDS_AT: int(now) + left, TIME_LEFT: left})
        return ad
