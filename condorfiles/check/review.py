"""Goes through everything that a config sets."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from condorfiles import knobs
from condorfiles.check.catalogue import DAEMONS, Standing, plain_names, standing_of
from condorfiles.check.findings import Finding, Severity
from condorfiles.check.name_lists import missing_members, unlisted_groups
from condorfiles.check.network import idle_network_knobs
from condorfiles.check.security import remarks_on_list, why_idle
from condorfiles.check.spelling import meant
from condorfiles.check.typing_slips import slips
from condorfiles.config import Config
from condorfiles.errors import FileError, Place
from condorfiles.knobs import Kind
from condorfiles.macros import Expander, Macro

_UNSUPPORTED = (Severity.WARNING, "has no effect: Kuntur does not support it yet.")
_VERDICTS = {
    Standing.UNNEEDED: (Severity.NOTE, "is not needed here, and has no effect."),
    Standing.POLICY: _UNSUPPORTED,
    Standing.UNSUPPORTED: _UNSUPPORTED,
}


def review(views: Sequence[Config]) -> list[Finding]:
    """`views` are the same files, as different subsystems read them."""
    surveys = []
    for view in views:
        try:
            surveys.append(_Survey(view))
        except FileError as error:  # A runaway macro spoils all that use it, and each is slow.
            return [Finding.of(error)]
    used = set[str]().union(*(survey.used for survey in surveys))
    attributes = set[str]().union(*(survey.attributes for survey in surveys))
    judge = _Judge(views[0], used, attributes)
    return list(dict.fromkeys(found for survey in surveys for found in judge.findings(survey)))


def _bare(name: str) -> str:
    return name.rpartition(".")[2].upper()


class _Survey:
    """Expands every value of one view, to learn which macros are used and which are missing."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.used = {_bare(name) for name in config.consulted}
        self.attributes: set[str] = set()  # Members of lists such as STARTD_ATTRS.
        self.expressions: set[str] = set()  # Those members whose list is read.
        self.undefined: dict[tuple[str, Place | None], bool] = {}  # True if a knob reads it.
        self._lookup = cache(self._note_use)
        for name in config.names_set():
            self._expand(name)

    def _note_use(self, key: str) -> Macro | None:
        self.used.add(_bare(key))
        return self.config.raw(key)

    def _expand(self, name: str) -> None:
        knob = knobs.find(_bare(name))
        is_knob = knob is not None

        def on_undefined(source: str, place: Place | None) -> None:
            self.undefined[source, place] = is_knob or self.undefined.get((source, place), False)

        macro = self.config.raw(name) or Macro("")
        if knob and knob.kind is Kind.TRANSFORM:
            Expander(self._lookup).reads(macro.text)
            return
        text = Expander(self._lookup, on_undefined=on_undefined).expand(macro.text, macro.place)
        if _bare(name).endswith(("_ATTRS", "_EXPRS")):
            members = {_bare(word.lstrip("+")) for word in re.findall(r"[+\w.]+", text)}
            self.attributes |= members
            if is_knob:
                self.expressions |= members


class _Judge:
    def __init__(self, config: Config, used: set[str], attributes: set[str]) -> None:
        self._used, self._attributes = used, attributes
        self._known = [*(knob.name for knob in knobs.every()), *plain_names()]
        self._names = [*config.names(), *self._known]
        self._judged: set[tuple[str, Place | None]] = set()

    def findings(self, survey: _Survey) -> Iterator[Finding]:
        config = survey.config
        yield from (Finding(Severity.WARNING, None, text) for text in config.warnings)
        yield from map(Finding.of, config.check())
        yield from missing_members(config)
        yield from unlisted_groups(config, self._used)
        yield from idle_network_knobs(config)
        idle_by_use: dict[Place, list[str]] = {}
        for name in config.names_set():
            macro = config.raw(name) or Macro("")
            standing = self._standing(name, config)
            if _bare(name.lstrip("+")) in survey.expressions or _is_policy(name, standing):
                try:
                    config.expression(name)
                except FileError as error:
                    yield Finding.of(error)
            if (name, macro.place) in self._judged:
                continue
            self._judged.add((name, macro.place))
            if macro.place not in config.uses:
                yield from self._judge_line(name, macro, standing, config)
            elif macro.place and standing:
                idle_by_use.setdefault(macro.place, []).append(name)
        for place, names in idle_by_use.items():
            message = f"'{config.uses[place]}' sets what Kuntur does not support yet"
            yield Finding(Severity.WARNING, place, f"{message}: {', '.join(names)}.")
        for (source, where), matters in survey.undefined.items():
            if (source, where) not in self._judged:
                self._judged.add((source, where))
                yield from self._judge_undefined(source, where, matters)

    def _standing(self, name: str, config: Config) -> Standing | None:
        """None unless this is a knob of HTCondor's whose setting is lost."""
        bare = _bare(name)
        if knobs.find(bare) or self._is_attribute(bare):
            return None
        if not config.text(name):
            return None
        standing = standing_of(bare)
        could_be_own = standing is Standing.UNNEEDED or bare not in plain_names()
        return None if could_be_own and bare in self._used else standing

    def _is_attribute(self, bare: str) -> bool:
        """A slot, or a slot type, may have a value of its own."""
        return not self._attributes.isdisjoint((bare, re.sub(r"^SLOT(_TYPE_)?\d+_", "", bare)))

    def _judge_line(
        self, name: str, macro: Macro, standing: Standing | None, config: Config
    ) -> Iterator[Finding]:
        bare, prefix = _bare(name), name.rpartition(".")[0].upper()
        knob = knobs.find(bare)
        for message in slips(name, macro.text):
            yield Finding(Severity.WARNING, macro.place, message)
        near = None
        if knob and prefix and prefix not in DAEMONS:
            near = (daemon := meant(prefix, DAEMONS)) and f"{daemon}.{bare}"
        elif not (knob or bare in plain_names() or bare in self._used or self._is_attribute(bare)):
            near = meant(bare, self._known)
        if near:
            message = f"unknown knob {name}. Did you mean {near}?"
            yield Finding(Severity.WARNING, macro.place, message)
        elif standing is Standing.SECURITY:
            yield Finding(Severity.WARNING, macro.place, why_idle(name, config))
        elif knob and knob.kind is Kind.ACCESS:
            for message in remarks_on_list(name, config):
                yield Finding(Severity.WARNING, macro.place, message)
        elif standing:
            severity, verdict = _VERDICTS[standing]
            yield Finding(severity, macro.place, f"{name} {verdict}")
        elif knob and knob.kind is Kind.PATH and macro.text.startswith(("~", '"', "'")):
            message = f"the {macro.text[0]} in {name} is taken as part of a folder's name."
            yield Finding(Severity.WARNING, macro.place, f"{message} Write the bare, full path.")

    def _judge_undefined(
        self, source: str, place: Place | None, matters: bool
    ) -> Iterator[Finding]:
        if source.startswith("$ENV"):
            if matters:
                yield Finding(Severity.WARNING, place, f"{source} is not set, and reads UNDEFINED.")
            return
        name = _bare(source[2:-1])
        if name in plain_names():
            if matters:
                message = f"{source} is empty: Kuntur has no built-in value for it. Set it."
                yield Finding(Severity.WARNING, place, message)
        elif near := meant(name, (known for known in self._names if known.upper() != name)):
            message = f"{source} is not defined, and so is empty. Did you mean $({near})?"
            yield Finding(Severity.WARNING, place, message)


def _is_policy(name: str, standing: Standing | None) -> bool:
    return standing is Standing.POLICY and not name.upper().endswith("_NAMES")
