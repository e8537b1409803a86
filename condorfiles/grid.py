"""The text of `grid_resource`, which says where a grid job runs."""

from typing import NamedTuple

UNIVERSE = 9
_WHAT_WORKS = "Write 'batch slurm', or 'condor SCHEDD POOL' for another Kuntur schedd."


class BadResourceError(ValueError):
    pass


class GridResource(NamedTuple):
    """Slurm has neither a schedd nor a pool."""

    schedd: str = ""
    pool: str = ""

    @property
    def is_batch(self) -> bool:
        return not self.schedd

    def __str__(self) -> str:
        return "batch slurm" if self.is_batch else f"condor {self.schedd} {self.pool}"


def read_resource(text: str) -> GridResource:
    match text.lower().split():
        case ["batch", "slurm"] | ["slurm"]:
            return GridResource()
        case ["condor", _, _]:
            return GridResource(*text.split()[1:])
        case ["condor", *_]:
            raise BadResourceError(
                "this needs a schedd's name and its pool's address: 'condor SCHEDD HOST:PORT'."
            )
        case ["batch", "slurm", *_] | ["slurm", *_]:
            raise BadResourceError(
                "Kuntur uses only the Slurm of the submit machine. Write 'batch slurm', or run a "
                "Kuntur schedd at the cluster and write 'condor SCHEDD POOL'."
            )
        case ["batch", system, *_]:
            raise BadResourceError(f"Kuntur can't hand jobs to '{system}'. {_WHAT_WORKS}")
        case ["batch"] | []:
            raise BadResourceError(f"this names no system. {_WHAT_WORKS}")
    raise BadResourceError(f"Kuntur has no grid type '{text.split()[0]}'. {_WHAT_WORKS}")
