"""`Submit.from_dag`'s options, as those of a DAG's manager."""

from collections.abc import Mapping
from typing import Any

from condorfiles.text import read_text
from dagman.options import Options
from kuntur.api.errors import RequestError, UnsupportedError

# A field's type, and its names in `htcondor2` and as a flag, without case, _ and -.
_FIELDS: dict[str, tuple[type, str]] = {
    "allow_missing_files": (bool, "allowmissingfiles"),
    "always_run_post": (bool, "postrun alwaysrunpost dontalwaysrunpost"),
    "append": (list, "append appendfile insertsubfile"),
    "auto_rescue": (bool, "autorescue"),
    "batch_name": (str, "batchname"),
    "config_file": (str, "configfile config"),
    "force": (bool, "force"),
    "import_env": (bool, "importenv"),
    "include_env": (list, "getfromenv includeenv"),
    "insert_env": (list, "addtoenv insertenv"),
    "max_hold": (int, "maxhold"),
    "max_idle": (int, "maxidle"),
    "max_jobs": (int, "maxjobs"),
    "max_post": (int, "maxpost"),
    "max_pre": (int, "maxpre"),
    "outfile_dir": (str, "outfiledir"),
    "priority": (int, "priority"),
    "rescue_from": (int, "dorescuefrom"),
    "update_submit": (bool, "updatesubmit dorecovery dorecov"),
    "use_dag_dir": (bool, "usedagdir"),
}
_FIELD_OF = {name: field for field, (_, names) in _FIELDS.items() for name in names.split()}
_TRUE_ANYWAY = {
    "allowversionmismatch": "true",
    "norecurse": "true",
    "suppressnotification": "true",
    "notification": "never",
}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def dag_options(options: Mapping[str, int | bool | str]) -> Options:
    fields: dict[str, Any] = {}
    for key, value in options.items():
        if not (isinstance(key, str) and isinstance(value, int | str)):
            raise TypeError("a DAG's options are ints, bools or strings, by their names")
        name = key.lower().replace("_", "").replace("-", "")
        if field := _FIELD_OF.get(name):
            given = _value(key, name, str(value))
            fields[field] = [*fields.get(field, ()), *given] if isinstance(given, list) else given
        elif _TRUE_ANYWAY.get(name) != str(value).lower():
            raise UnsupportedError.of(f"the DAG option {key!r} with the value {value!r}")
    return Options(**fields)


def _value(key: str, name: str, text: str) -> object:
    kind = _FIELDS[_FIELD_OF[name]][0]
    if kind is bool:
        if text.lower() not in _TRUTHS:
            raise RequestError(f"{key} is true or false, not {text!r}.")
        return _TRUTHS[text.lower()] != name.startswith("dont")
    if kind is int:
        digits = text.removeprefix("-") if name == "priority" else text
        if not (digits.isascii() and digits.isdigit() and len(digits) < 10):
            raise RequestError(f"{key} can't be {text!r}. Give it a whole number.")
        return int(text)
    if kind is list:
        return [read_text(text) if name.endswith("file") else text]
    return text
