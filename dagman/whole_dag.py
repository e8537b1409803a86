"""The statements about a DAG as a whole: its reports, its settings and its manager job."""

import os
import re

from condorfiles.arguments import QuotingError, split_environment, split_old_environment
from dagman.graph import Dag, DagError, DotFile, StatusFile
from dagman.words import Words

KEYWORDS = ("DOT", "NODE-STATUS-FILE", "CONFIG", "SET-JOB-ATTR", "ENV")


def apply(words: Words, dag: Dag, folder: str) -> None:
    match words.keyword:
        case "DOT":
            dag.dot_file = _dot_file(words, folder)
        case "NODE-STATUS-FILE":
            dag.status_file = _status_file(words, folder)
        case "CONFIG":
            words.expect("FILE")
            path = os.path.normpath(os.path.join(folder, words.path("the file")))
            if dag.config_file not in ("", path):
                raise DagError(f"a DAG has one CONFIG, and it is {dag.config_file}.", words.place)
            if not os.path.isfile(path):
                raise DagError(f"there is no file {path}.", words.place)
            dag.config_file = path
        case "SET-JOB-ATTR":
            words.expect("NAME = VALUE")
            if not re.fullmatch(r"[A-Za-z_]\w*\s*=.+", text := words.rest_as_written()):
                raise words.error("it sets no attribute.")
            dag.job_attributes.append(text)
        case "ENV":
            words.expect("GET NAME..., or ENV SET NAME=VALUE;NAME=VALUE")
            if words.choice("GET", "SET") == "GET":
                dag.wanted_variables += [words.take("the name"), *words.rest()]
            else:
                try:
                    dag.set_variables |= variables_of(words.rest_as_written())
                except QuotingError as error:
                    raise DagError(error.message, words.place) from None
    words.end()


def variables_of(text: str) -> dict[str, str]:
    """In either syntax of the submit command `environment`."""
    if len(text) > 1 and text[0] == text[-1] == '"':
        return split_environment(text[1:-1].replace('""', '"'))
    return split_old_environment(text)


def _dot_file(words: Words, folder: str) -> DotFile:
    words.expect("FILE [UPDATE|DONT-UPDATE] [OVERWRITE|DONT-OVERWRITE] [INCLUDE FILE]")
    file = DotFile(os.path.join(folder, words.path("the file")), False, True, "")
    while option := words.option("UPDATE", "DONT-UPDATE", "OVERWRITE", "DONT-OVERWRITE", "INCLUDE"):
        if option == "INCLUDE":
            file = file._replace(header_path=os.path.join(folder, words.path("the file")))
        elif option.endswith("UPDATE"):
            file = file._replace(updates=option == "UPDATE")
        else:
            file = file._replace(overwrites=option == "OVERWRITE")
    return file


def _status_file(words: Words, folder: str) -> StatusFile:
    words.expect("FILE [SECONDS] [ALWAYS-UPDATE]")
    path, seconds = os.path.join(folder, words.path("the file")), 60
    if words.are_left and words.peek().upper() != "ALWAYS-UPDATE":
        seconds = words.integer("the interval", 0)
    return StatusFile(path, seconds, bool(words.option("ALWAYS-UPDATE")))
