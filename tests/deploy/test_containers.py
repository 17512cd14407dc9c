"""No container engine is needed: the files are validated, and their commands run on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from jobs.resilience.harness import assert_same_tables, command
from tests.services import needs
from timearrow.cli import main

ROOT = Path(__file__).parents[2]
DOCKER = ROOT / "deploy/docker"
SERVICES = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]


@needs("the validators")
def test_the_compose_file_fits_its_schema():
    schema = ["--builtin-schema", "vendor.compose-spec"]
    subprocess.run(["check-jsonschema", *schema, DOCKER / "compose.yaml"], check=True)
    assert not any("ports" in service for service in SERVICES.values())


@needs("the validators")
def test_the_image_copies_what_exists_and_compiles_as_its_own_user(tmp_path):
    from dockerfile_parse import DockerfileParser

    with (DOCKER / "Dockerfile").open("rb") as file:
        steps = [(s["instruction"], s["value"]) for s in DockerfileParser(fileobj=file).structure]
    copied = [path for kind, value in steps if kind == "COPY" for path in value.split()[:-1]]
    assert copied
    assert all((ROOT / path).exists() for path in copied)
    assert [value for kind, value in steps if kind == "USER"] == ["1000"]
    (compiling,) = [v for kind, v in steps[steps.index(("USER", "1000")) :] if kind == "RUN"]
    said = subprocess.run(compiling, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (said.returncode, "2 windows" in said.stderr) == (0, True), said.stderr


def forbid_unknown_keys(schema):
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    for child in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        forbid_unknown_keys(child)


@needs("the validators")
def test_the_kubernetes_job_fits_the_operator_s_schema():
    import jsonschema

    (definition,) = Path(os.environ["TIMEARROW_DASK_OPERATOR"]).rglob("crds/daskjob.yaml")
    (version,) = yaml.load(definition.read_text(), yaml.CSafeLoader)["spec"]["versions"]
    schema = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
    forbid_unknown_keys(schema)
    job = yaml.safe_load((ROOT / "deploy/kubernetes/job.yaml").read_text())
    jsonschema.validate(job["spec"], schema)
    (driver,) = job["spec"]["job"]["spec"]["containers"]
    main.commands["run"].make_context("run", driver["args"][2:])


def test_a_kubernetes_worker_may_use_its_pod_s_memory():
    job = yaml.safe_load((ROOT / "deploy/kubernetes/job.yaml").read_text())
    (worker,) = job["spec"]["cluster"]["spec"]["worker"]["spec"]["containers"]
    limit = worker["args"][worker["args"].index("--memory-limit") + 1]
    assert limit == worker["resources"]["limits"]["memory"] + "B"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_compose_commands_finish_a_run_over_tls(recordings, out, undisturbed, tmp_path):
    subprocess.run(["sh", DOCKER / "make-key.sh", tmp_path], check=True)
    config = tmp_path / "dask.yaml"
    config.write_text((DOCKER / "dask.yaml").read_text().replace(" /tls/", f" {tmp_path}/"))
    environment = os.environ | {"DASK_CONFIG": str(config), "TMPDIR": str(tmp_path)}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    here = {"tls://scheduler:8786": f"tls://{address}", "/data": recordings, "/results": out}

    def words(service):
        return [sys.executable, "-m", *(here.get(w, w) for w in SERVICES[service]["command"])]

    with ExitStack() as cleanup:
        for service in (words("scheduler"), *[[*words("worker"), "--host", "127.0.0.1"]] * 2):
            process = cleanup.enter_context(subprocess.Popen(service, env=environment))
            cleanup.callback(process.terminate)
        subprocess.run(words("driver"), env=environment, check=True)

        keyless = command("run", recordings, "--out", out, "--scheduler", f"tcp://{address}")
        hasty = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        refused = subprocess.run(keyless, env=hasty, capture_output=True, text=True)
    assert (refused.returncode, "cannot reach" in refused.stderr) == (2, True), refused.stderr
    assert_same_tables(out, undisturbed)
