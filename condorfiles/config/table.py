"""The macros that config files define, as one subsystem sees them."""

import os
from collections.abc import Mapping
from pathlib import Path

from condorfiles import knobs
from condorfiles.config.detected import DETECTORS, full_hostname, ip_address
from condorfiles.config.templates import SHORTHANDS, template_text
from condorfiles.errors import Place
from condorfiles.macros import Expander, Macro

DETECTED = Place("<Detected>")
DEFAULT = Place("<Default>")

_HOST_NAMES = ("FULL_HOSTNAME", "HOSTNAME")
_ADDRESSES = ("IP_ADDRESS", "IPV4_ADDRESS")


class Table:
    def __init__(
        self, subsystem: str, local_name: str | None, folder: Path, environ: Mapping[str, str]
    ) -> None:
        self.subsystem = subsystem.upper()
        self.folder = folder
        self.expander = Expander(self.lookup, environ)
        self.spellings: dict[str, str] = {}  # Of what has been defined, by lower-case name.
        self.consulted: set[str] = set()  # Names that were looked up, except by themselves.
        self._defined: dict[str, Macro] = {}
        self._prefixes = [f"{name.lower()}." for name in (local_name, subsystem) if name]
        self._detected = {
            "CONFIG_ROOT": os.fspath(folder),
            "SUBSYSTEM": self.subsystem,
            "LOCALNAME": local_name or self.subsystem,
        }

    def define(self, name: str, text: str, place: Place) -> None:
        key = name.lower()
        # For the schedd, `SCHEDD.X = $(X) more` would otherwise be a circle.
        plain = [key.removeprefix(prefix) for prefix in self._prefixes if key.startswith(prefix)]
        own = {key, *plain} - self.consulted
        self._defined[key] = self.expander.redefine(key, text, place, plain)
        self.consulted -= own
        self.spellings.setdefault(key, name)

    def restore(self, name: str, macro: Macro) -> None:
        self._defined[name.lower()] = macro
        self.spellings[name.lower()] = name

    def definitions(self) -> list[tuple[str, Macro]]:
        return [(name, self._defined[key]) for key, name in self.spellings.items()]

    def lookup(self, key: str) -> Macro | None:
        self.consulted.add(key)
        defining = self.defining_key(key)
        return self._defined[defining] if defining else self.default(key)

    def defining_key(self, key: str) -> str | None:
        """A local name's own value wins over the subsystem's, and that over the plain one."""
        for prefix in (*self._prefixes, ""):
            if prefix + key in self._defined:
                return prefix + key
        return None

    def default(self, name: str) -> Macro | None:
        name = name.upper()
        if name in DETECTORS and name not in self._detected:
            self._detected[name] = DETECTORS[name]()
        if name in self._detected:
            return Macro(self._detected[name], DETECTED, literal=True)
        if name in _HOST_NAMES:
            host = self._host()
            return Macro(host.partition(".")[0] if name == "HOSTNAME" else host, DETECTED, True)
        if name in _ADDRESSES:
            return Macro(self._address(only_v4=name == "IPV4_ADDRESS"), DETECTED, True)
        if name.startswith("$"):  # For `if defined use CATEGORY : NAME`.
            category, _, template = name[1:].partition(".")
            return None if template_text(category, template) is None else Macro("true", DEFAULT)
        knob = knobs.find(name)
        text = knob.default if knob else SHORTHANDS.get(name)
        return None if text is None else Macro(text, DEFAULT)

    def built_in_names(self) -> set[str]:
        declared = (knob.name for knob in knobs.every() if "<" not in knob.name)
        return {*declared, *DETECTORS, *self._detected, *_HOST_NAMES, *_ADDRESSES, *SHORTHANDS}

    def _address(self, *, only_v4: bool) -> str:
        # In NETWORK_INTERFACE, $(IP_ADDRESS) can only mean the detected address.
        def lookup(key: str) -> Macro | None:
            if key.upper() in _ADDRESSES:
                return Macro(ip_address("*", only_v4=key == "ipv4_address"))
            return self.lookup(key)

        chosen = Expander(lookup, self.expander.environ).value("NETWORK_INTERFACE")
        return ip_address(chosen or "*", only_v4=only_v4)

    def _host(self) -> str:
        # In the knobs that name the host, $(HOSTNAME) can only mean the detected name.
        def lookup(key: str) -> Macro | None:
            if key == "hostname":
                return Macro(full_hostname().partition(".")[0])
            return Macro(full_hostname()) if key == "full_hostname" else self.lookup(key)

        expander = Expander(lookup, self.expander.environ)
        host = expander.value("NETWORK_HOSTNAME") or full_hostname()
        domain = (expander.value("DEFAULT_DOMAIN_NAME") or "").lstrip(".")
        return f"{host}.{domain}" if domain and "." not in host else host
