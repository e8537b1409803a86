"""A real MPI program, compiled on demand, and the submit file that runs it."""

import shutil
import subprocess
from typing import NamedTuple

import pytest
from live_pool import LiveJob

MPIS = ("openmpi", "mpich")
OVER_TCP = "environment = UCX_TLS=tcp,self"  # Or MPICH finds that the nodes can share memory.

# `fail N` has the last rank exit with N, and `wait FILE` holds all ranks until that file exists.
# With `linger`, the last rank still answers its peers while they are in MPI_Finalize.
_ALL_REDUCE = r"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable(const char *name) { return getenv(name) ? getenv(name) : "-"; }

int main(int count, char **words) {
    enum { LENGTH = 100000 }; /* Long messages take another way than short ones. */
    static int own[LENGTH], sums[LENGTH];
    int rank, size, sum;
    char name[32];
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (count > 2 && !strcmp(words[1], "fail") && rank == size - 1)
        MPI_Abort(MPI_COMM_WORLD, atoi(words[2]));
    for (int each = 0; each < LENGTH; each++) own[each] = rank + 1;
    MPI_Allreduce(own, sums, LENGTH, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    sum = sums[0];
    for (int each = 0; each < LENGTH; each++) if (sums[each] != sum) sum = -1;
    sprintf(name, "rank.%d", rank);
    FILE *file = fopen(name, "w");
    if (file) {
        for (int each = 1; each < count; each++) fprintf(file, "%s\n", words[each]);
        fclose(file);
    }
    printf("rank %d %d %d %s %s %d\n", rank, size, sum, variable("_CONDOR_PROCNO"),
           variable("OMP_NUM_THREADS"), !access("/etc/in-the-image", F_OK));
    fflush(stdout);
    while (count > 2 && !strcmp(words[1], "wait") && access(words[2], F_OK)) usleep(50000);
    if (count > 1 && !strcmp(words[1], "linger") && rank == size - 1)
        for (int each = 0, found; each < 500; each++, usleep(1000))
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return sum != size * (size + 1) / 2;
}
"""


class Rank(NamedTuple):
    number: int
    size: int
    sum: int
    node: int
    threads: int
    is_in_image: int


def compile_all_reduce(folder, mpi="openmpi"):
    """Makes `folder`/all-reduce-MPI, or skips the test. Rank N adds N + 1, and writes `rank.N`."""
    if not (shutil.which(f"mpicc.{mpi}") and shutil.which(f"mpiexec.{mpi}")):
        pytest.skip(f"{mpi} is not installed")
    program = folder / f"all-reduce-{mpi}"
    compiler = [f"mpicc.{mpi}", "-x", "c", "-", "-o", program]
    subprocess.run(compiler, input=_ALL_REDUCE, text=True, check=True)
    program.chmod(0o755)
    return program


def description(program, nodes, cores=1, *, options="", arguments="", more=""):
    """A submit file. Node N's streams go to out.N and err.N, and the ranks print to out.0."""
    return f"""
universe = parallel
executable = kuntur
arguments = "mpirun {options} ./{program.name} {arguments}"
machine_count = {nodes}
request_cpus = {cores}
request_memory = 400
should_transfer_files = YES
transfer_input_files = {program}
output = out.$(Node)
error = err.$(Node)
log = jobs.log
{more}
queue
"""


def submit(pool, text):
    pool.write("mpi.sub", text)
    return LiveJob(pool, pool.run("condor_submit -terse mpi.sub").split()[0])


def ranks_in(output):
    rows = (line.split()[1:] for line in output.splitlines() if line.startswith("rank "))
    return sorted(Rank(*map(int, row)) for row in rows)


def expected_ranks(nodes, *, threads=1, is_in_image=False):
    """`nodes` has each rank's node."""
    size = len(nodes)
    total = size * (size + 1) // 2
    return [Rank(rank, size, total, node, threads, is_in_image) for rank, node in enumerate(nodes)]
