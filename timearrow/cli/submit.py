"""`timearrow submit`."""

import shlex
from pathlib import Path

import click

from timearrow.core.errors import SettingsError
from timearrow.pipeline.settings import Job, read_job_file


@click.command()
@click.argument("job_file", metavar="FILE.toml", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Print the job script instead of sending it.")
def submit(job_file: Path, dry_run: bool) -> None:
    """Hand a job file to Slurm, PBS, SGE or LSF, and return.

    The file's [cluster] table says what to ask for. The run's driver is a batch job too, so it
    outlives your login. It reads the job file when it starts.
    """
    job = Job.parse(read_job_file(job_file))
    if job.scheduler not in (None, "cluster"):
        raise SettingsError(f"submit starts its own workers; remove `scheduler` from {job_file}")

    from timearrow.pipeline import jobqueue
    from timearrow.pipeline.driver import list_inputs
    from timearrow.pipeline.run import request_of
    from timearrow.store.admission import check_folder
    from timearrow.store.folder import Folder

    script = jobqueue.driver_script(job_file, job.cluster)
    if dry_run:
        click.echo(script, nl=False)
        return
    # Better refused now than after hours in the queue.
    folder = Folder.at(job.out)
    list_inputs(job.inputs, folder, job)
    check_folder(folder, request_of(job))
    click.echo(jobqueue.submit(script, job.cluster))
    click.echo(
        f"Once it starts, follow it with: timearrow status {shlex.quote(str(folder))}", err=True
    )
    click.echo(f"Its output goes to {job.cluster.logs}/", err=True)
