import json
import shlex
import subprocess
from pathlib import Path

import pytest

JOB = 'inputs = "s3://KEY:SECRET@bucket/in"\nout = "out"\n[cluster]\n'


@pytest.mark.parametrize(
    ("system", "directive"),
    [("slurm", "#SBATCH -A"), ("pbs", "#PBS -A"), ("sge", "#$ -P"), ("lsf", "#BSUB -P")],
)
def test_a_dry_run_prints_a_script_without_credentials(system, directive, timearrow, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "SECRET")
    Path("job.toml").write_text(f'{JOB}system = "{system}"\naccount = "lab"')
    result = timearrow("submit job.toml --dry-run")
    assert result.exit_code == 0
    assert f"{directive} lab" in result.stdout.replace('"', "")
    assert "SECRET" not in result.output
    assert "00:30" not in result.stdout


def test_paths_reach_the_driver_as_text(timearrow, tmp_path, monkeypatch):
    folder = tmp_path / "it's $(touch planted) 100%s;\n`touch planted`"
    folder.mkdir()
    monkeypatch.chdir(folder)
    Path("my job.toml").write_text(
        f'{JOB}prologue = [\'exec() {{ printf "%s\\0" "$PWD" "$@"; }}\']'
    )
    script = timearrow(f"submit {shlex.quote('my job.toml')} --dry-run").stdout
    words = subprocess.check_output(["bash"], input=script, text=True, cwd=tmp_path).split("\0")
    assert words[0] == str(folder)
    assert words[words.index("--job") + 1] == str(folder / "my job.toml")
    assert not list(tmp_path.rglob("planted"))


@pytest.mark.parametrize("key", ["queue", "account", "walltime", "logs", "interface", "memory"])
@pytest.mark.parametrize("text", ["a\ntouch planted", "a\n", "a b", "$(id)", "-a"])
def test_text_that_a_directive_cannot_hold_is_refused(key, text, timearrow):
    Path("job.toml").write_text(f"{JOB}{key} = {json.dumps(text)}")
    result = timearrow("submit job.toml --dry-run")
    assert (result.exit_code, result.stdout) == (2, "")
    assert key in result.stderr


def test_a_machine_without_the_batch_system_says_so(timearrow, monkeypatch):
    monkeypatch.setenv("PATH", "")
    Path("job.toml").write_text('inputs = "a.npy"\nout = "out"')
    assert "sbatch is not on the PATH" in timearrow("submit job.toml").stderr


def test_what_the_driver_would_refuse_is_refused_before_it_queues(timearrow):
    timearrow("run a.npy --out out --window 500")
    Path("job.toml").write_text('inputs = "a.npy"\nout = "out"\nwindow = 400')
    assert "--window was 500" in timearrow("submit job.toml").stderr
    Path("job.toml").write_text('inputs = "typo.npy"\nout = "out"\nwindow = 500')
    assert "typo.npy" in timearrow("submit job.toml").stderr
