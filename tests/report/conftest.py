import os
import shutil

import matplotlib
import numpy as np
import pandas as pd
import pytest

import timearrow
from timearrow.comparing.comparison import compare
from timearrow.report import write_report
from timearrow.simulate import simulate

matplotlib.use("agg")

# Otherwise Chromium calls home, whatever the page does.
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    def run(inputs, **options):
        out = tmp_path_factory.mktemp("results")
        return timearrow.run(inputs, out=out, scheduler="synchronous", max_order=(2, 2), **options)

    return run


@pytest.fixture(scope="session")
def awkward():
    """Names that a page or a plot could take for markup."""
    return ["<script>alert(1)</script>", r"$\frac$", "_a & 脳波"]


@pytest.fixture(scope="session")
def study(run, awkward, tmp_path_factory):
    """A recording with 12 trials of 4 s, a second input, a broken one, and a comparison."""
    folder = tmp_path_factory.mktemp("inputs")
    names = ["Fc5.", "Cz", "EEG O2-REF", *awkward, "flat"]
    channels = simulate("arma", r=2, seed=1, count=len(names), length=4800)
    channels[2], channels[-1] = channels[2, ::-1].copy(), 1.0
    table = pd.DataFrame(channels.T, columns=names)
    table.insert(0, "time_s", np.arange(len(table)) / 100)
    table["event"] = np.tile(np.repeat(["a", "b"], 400), 6)
    table.to_csv(folder / "<b>cap.csv", index=False)
    table[["time_s", "Cz", "event"]].to_csv(folder / "other.csv", index=False)
    (folder / "broken.edf").write_text("not a recording")
    events = {"a": r"$\rest$", "b": "<i>task</i>"}
    results = run(folder, window=200, events=events, event_column="event", hsic_delta=0.07)
    compare(results, *events.values(), permutations=199, measure="score")
    return results


@pytest.fixture(scope="session")
def study_report(study):
    return write_report(study)


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on PATH")
    sync_api = pytest.importorskip("playwright.sync_api")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=QUIET, chromium_sandbox=not is_root
        )


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if it logs, alerts or asks for anything else."""
    context, trouble = browser.new_context(offline=True), []

    def visit(path):
        page, url = context.new_page(), f"file://{path}"
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda request: request.url == url or trouble.append(request))
        page.goto(url)
        return page

    yield visit
    context.close()
    assert trouble == []


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()
