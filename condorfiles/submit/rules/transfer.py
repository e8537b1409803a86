"""Standard streams, and the files that go into the sandbox and come back."""

import os
import re
from collections.abc import Callable
from typing import Any

from condorfiles.submit.rules.program import initial_folder
from condorfiles.submit.rules.universes import image_to_transfer
from condorfiles.submit.settings import Settings
from condorfiles.submit.values import unquoted

PROXY_VARIABLE = "X509_USER_PROXY"


def _stream(command: str, attribute: str) -> Callable[[Settings], dict[str, Any]]:
    transfer, transferred = f"transfer_{command}", f"Transfer{attribute}"
    stream, streamed = f"stream_{command}", f"Stream{attribute}"

    def rule(job: Settings) -> dict[str, Any]:
        name = job[command]
        if name == "/dev/null" or not job[transfer]:
            return {attribute: name, transferred: False}
        return {attribute: name, streamed: job[stream]}

    return rule


standard_input = _stream("input", "In")
standard_output = _stream("output", "Out")
standard_error = _stream("error", "Err")


def transfer_mode(job: Settings) -> str:
    implied = "YES" if job["when_to_transfer_output"] == "ON_EXIT_OR_EVICT" else "IF_NEEDED"
    return str(job["should_transfer_files"] or implied)


def when_to_transfer(job: Settings) -> dict[str, Any]:
    mode, when = transfer_mode(job), job["when_to_transfer_output"]
    attributes = {"ShouldTransferFiles": mode}
    if mode == "NO":
        for command in (
            "when_to_transfer_output",
            "transfer_input_files",
            "transfer_output_files",
            "transfer_executable",
        ):
            if job[command]:
                raise job.error(
                    command, "this contradicts should_transfer_files = NO. Remove one of the two."
                )
    elif mode == "IF_NEEDED" and when == "ON_EXIT_OR_EVICT":
        raise job.error("when_to_transfer_output", "this needs should_transfer_files = YES.")
    else:
        attributes["WhenToTransferOutput"] = when or "ON_EXIT"
    if mode != "YES":
        attributes["FileSystemDomain"] = job.context.config.text("FILESYSTEM_DOMAIN")
    return attributes


def file_lists(job: Settings) -> dict[str, Any]:
    inputs = ",".join(filter(None, (job["transfer_input_files"], job.shared(image_to_transfer))))
    attributes = {
        "TransferInput": inputs or None,
        "TransferOutput": job["transfer_output_files"],
        "TransferOutputRemaps": job.shared(_remaps),
    }
    return {name: value for name, value in attributes.items() if value is not None}


def proxy(job: Settings) -> dict[str, Any]:
    if name := job["x509userproxy"]:
        return {"x509userproxy": os.path.join(job.shared(initial_folder)["Iwd"], name)}
    if not job["use_x509userproxy"]:
        return {}
    usual = job.context.environ.get(PROXY_VARIABLE) or f"/tmp/x509up_u{job.context.uid}"
    return {"x509userproxy": os.path.join(job.context.folder, usual)}


def _remaps(job: Settings) -> str | None:
    text = job["transfer_output_remaps"]
    if text is None:
        return None
    inside = unquoted(text)
    if inside is None:
        raise job.error("transfer_output_remaps", f'this needs double quotes: "{text}"')
    for entry in re.split(r"(?<!\\);", inside):
        if entry.strip() and "=" not in entry:
            problem = f"'{entry.strip()}' has no '='. Write \"name = new/path; other = elsewhere\"."
            raise job.error("transfer_output_remaps", problem)
    return inside
