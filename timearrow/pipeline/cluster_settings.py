"""The `[cluster]` table of a job file: what to ask of a batch system."""

from typing import Annotated, Literal

from pydantic import Field

from timearrow.core.settings import Settings

# Batch systems read these from comment lines, where no quoting works for all of them.
Word = Annotated[str, Field(pattern=r"^[\w./:@+,][\w./:@+,-]*$")]
Line = Annotated[str, Field(pattern=r"^[^\r\n]*$")]
Memory = Annotated[str, Field(pattern=r"^[1-9]\d*(\.\d+)? ?[MGT]i?B$")]


class ClusterSettings(Settings):
    system: Literal["slurm", "pbs", "sge", "lsf"] = "slurm"
    """The batch system."""

    cores: Annotated[int, Field(ge=1)] = 4
    """Cores of each worker. A worker is one batch job."""

    memory: Memory = "8GB"
    """Memory of each worker."""

    driver_memory: Memory = "2GB"
    """Memory of the driver's job, which takes one core."""

    max_workers: Annotated[int, Field(ge=1)] | None = None
    """Grow from `workers` up to this many while there is work. Without it, the number is fixed."""

    walltime: Word | None = None
    """Time limit of each job, as the batch system spells it. Without it, the queue's default."""

    queue: Word | None = None
    """Queue or partition."""

    account: Word | None = None
    """Account or project to charge."""

    interface: Word | None = None
    """Network interface between the nodes, such as `ib0`. Without it, the host name's address."""

    logs: Word = "timearrow-logs"
    """Folder for the jobs' output and, while the run lasts, its TLS keys. All nodes must see it,
    and its name cannot hold spaces."""

    directives: tuple[Line, ...] = ()
    """Further directives for every job, such as `--qos=long`."""

    prologue: tuple[str, ...] = ()
    """Shell commands that every job runs first, such as `module load python`."""
