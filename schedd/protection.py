"""Who may submit, and which attributes of a job whoever may change it still can't."""

from typing import NamedTuple

from classad import ClassAd, typed
from classad.chain import own_names
from condorfiles.config import Config
from daemoncore.errors import DeniedError, RequestError
from daemoncore.identity.caller import Caller
from schedd.match_macros import EXPANDED
from schedd.url_secrets import MARK

# On a late job that could not be made. No transform or submit requirement has seen it.
STAND_IN = "JobCouldNotBeMade"
_GROUP = "AccountingGroup"
_FIXED = "it is fixed when the job is submitted"
_NEVER = {
    **dict.fromkeys(["clusterid", "procid", "globaljobid", "qdate", "owner", "user"], _FIXED),
    **dict.fromkeys(["mytype", "targettype", "jobuniverse", "scheddname"], _FIXED),
    **dict.fromkeys(["idlereason", "idleishopeless"], "the pool works it out"),
    **dict.fromkeys([MARK.lower(), STAND_IN.lower()], "the pool works it out"),
    **dict.fromkeys(["gridjobid", "gridjobstatus", "gridjobheldby"], "the pool works it out"),
    "jobstatus": "use condor_hold, condor_release or condor_rm",
}


class Protection(NamedTuple):
    """Names are in lower case."""

    immutable: frozenset[str] = frozenset()
    protected: frozenset[str] = frozenset()
    secure: frozenset[str] = frozenset()
    charges_owner: bool = False
    hides_url_secrets: bool = False

    @classmethod
    def of(cls, config: Config) -> "Protection":
        immutable, protected, secure = (
            frozenset(map(str.lower, config.words(f"{kind}_JOB_ATTRS")))
            for kind in ("IMMUTABLE", "PROTECTED", "SECURE")
        )
        charges_owner = config.flag("ACCOUNTING_USER_MUST_BE_OWNER")
        return cls(immutable, protected, secure, charges_owner, config.flag("SHARED_POOL"))

    def check_edit(self, name: str, *, by_super_user: bool) -> None:
        key = _run_name(name)
        if why := _NEVER.get(key):
            raise RequestError(f"{name} can't be edited: {why}.")
        for knob, names in (("IMMUTABLE", self.immutable), ("SECURE", self.secure)):
            if key in names:
                raise DeniedError(
                    f"{name} can't be edited: it is in {knob}_JOB_ATTRS. Submit a new job instead."
                )
        if key in self.protected and not by_super_user:
            raise DeniedError(
                f"{name} is in PROTECTED_JOB_ATTRS, so only queue super users may edit it. "
                "Ask the pool's administrator."
            )

    def check_value(self, name: str, value: object, owner: str) -> None:
        if self.charges_owner and name.lower() == _GROUP.lower():
            is_own = isinstance(value, str) and (
                value in ("", owner) or value.endswith(f".{owner}")
            )
            if not is_own:
                raise DeniedError(
                    f"{_GROUP} = {str(value)[:200]} would charge another user than {owner}, which "
                    "ACCOUNTING_USER_MUST_BE_OWNER forbids. Leave accounting_group_user out."
                )

    def check_submitted(self, ad: ClassAd) -> None:
        """Looks at what a cluster's or a job's ad holds itself, as its owner has made it."""
        guarded = self.immutable | self.protected | self.secure
        for name in own_names(ad) if guarded else ():
            if name in self.secure and not is_fixed(name):
                raise RequestError(
                    f"{name} is in SECURE_JOB_ATTRS, so only the pool may set it. Leave it out."
                )
            if name not in guarded and _run_name(name) in guarded:
                raise RequestError(f"{name} would override a protected attribute. Leave it out.")

    def check_charge(self, ad: ClassAd) -> None:
        self.fix_group(ad)
        if self.charges_owner:
            try:
                self.check_value(_GROUP, ad.stored(_GROUP, ""), ad["Owner"])
            except DeniedError as error:
                raise RequestError(str(error)) from None

    def fix_group(self, ad: ClassAd) -> None:
        """As an expression, it could be steered by edits to what it reads."""
        if self.guards_group and not isinstance(ad.stored(_GROUP, ""), str):
            ad[_GROUP] = typed.text(ad, _GROUP)

    @property
    def guards_group(self) -> bool:
        return self.charges_owner or _GROUP.lower() in self.immutable | self.protected | self.secure


def check_submitter(caller: Caller, config: Config) -> None:
    """A job's shadow runs as this machine's account of its owner's name."""
    if not config.flag("SHARED_POOL"):
        return
    from daemoncore.accounts import why_no_jobs

    if caller.is_foreign:
        raise DeniedError(
            f"{caller.identity} can't submit here: this schedd takes jobs from users of "
            f"{config.text('UID_DOMAIN')}. Submit on a machine of your own domain, or have "
            "UID_DOMAIN set alike on machines that have the same accounts."
        )
    if why := why_no_jobs(caller.name):
        raise DeniedError(why)


def is_fixed(name: str) -> bool:
    return _run_name(name) in _NEVER


def _run_name(name: str) -> str:
    """A run sees MATCH_EXP_Name as its Name."""
    return name.lower().removeprefix(EXPANDED.lower())
