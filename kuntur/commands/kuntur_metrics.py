"""`kuntur metrics`: what Prometheus would read from this machine, or where."""

from http.client import HTTPConnection, HTTPException

from condorfiles.config import Config, load_config
from daemoncore.folder import PoolFolder
from daemoncore.metrics.discovery import read_address, read_token, token_file
from kuntur.cli.entry import CommandError
from kuntur.cli.flags import Flag, Usage
from kuntur.cli.tables import printable

_PATIENCE_SECONDS = 30

USAGE = Usage(
    "kuntur metrics",
    "[--url]",
    "Prints the metrics of this machine's daemons, as Prometheus reads them.",
    [Flag("u|rl", "Print only where they are served")],
    "kuntur metrics | grep ^kuntur_jobs",
    dashes="--",
)


def run(arguments: list[str]) -> int:
    line = USAGE.parse(arguments)
    if line.words:
        raise USAGE.error(f"unexpected '{line.words[0]}'.")
    config = load_config("MASTER")
    folder = PoolFolder.of(config) if config.root else None
    if folder is None or not folder.master_pid.exists():
        raise CommandError("no pool is running on this machine. Start one with 'kuntur up'.")
    if not (address := read_address(folder)):
        if not config.flag("ENABLE_METRICS"):
            raise CommandError("ENABLE_METRICS is false. Set it to true, and run condor_reconfig.")
        raise CommandError(f"the pool serves no metrics. {config.path('LOG')}/MasterLog says why.")
    text = f"http://{address}/metrics" if line.has("url") else _scrape(config, address)
    print("\n".join(map(printable, text.splitlines())))
    return 0


def _scrape(config: Config, address: str) -> str:
    file = token_file(config)
    headers = {"Authorization": b"Bearer " + read_token(file)} if file else {}
    try:
        connection = HTTPConnection(address, timeout=_PATIENCE_SECONDS)
        connection.request("GET", "/metrics", headers=headers)
        with connection.getresponse() as response:
            text = response.read().decode(errors="replace")
    except (OSError, HTTPException) as error:
        cause = printable(f"the master does not answer at {address} ({error}).")
        raise CommandError(f"{cause} If it has died, start it with 'kuntur up'.") from None
    if response.status != 200:
        raise CommandError(printable(f"the master at {address} refuses: {text.strip()}"))
    return text
