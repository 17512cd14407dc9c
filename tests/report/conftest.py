import matplotlib
import numpy as np
import pandas as pd
import pytest

import timearrow
from tests.report import browsers
from timearrow.report import write_report
from timearrow.simulate import simulate
from timearrow.simulate.study import write_study

matplotlib.use("agg")


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    def run(inputs, **options):
        out, options = tmp_path_factory.mktemp("results"), {"max_order": (2, 2)} | options
        return timearrow.run(inputs, out=out, scheduler="synchronous", **options)

    return run


@pytest.fixture(scope="session")
def awkward():
    """Names that a page, a plot or a spreadsheet could take for markup."""
    return ["<script>alert(1)</script>", r"$\frac$", "_a & '脳波'", '=SUM(A1,"2")']


@pytest.fixture(scope="session")
def cap(run, awkward, tmp_path_factory):
    """A recording with 12 trials of 4 s, a second input, a broken one, and a comparison."""
    folder = tmp_path_factory.mktemp("inputs")
    names = ["Fc5.", "Cz", "O2-REF", *awkward, "flat"]
    channels = simulate("arma", r=2, seed=1, count=len(names), length=4800)
    channels[2], channels[-1] = channels[2, ::-1].copy(), 1.0
    channels[1, 2:] += 0.5 * channels[0, :-2]
    table = pd.DataFrame(channels.T, columns=names)
    table.insert(0, "time_s", np.arange(len(table)) / 100)
    table["event"] = np.tile(np.repeat(["a", "b"], 400), 6)
    table.to_csv(folder / "<b>cap.csv", index=False)
    table[["time_s", "Cz", "event"]].to_csv(folder / "other.csv", index=False)
    (folder / "broken.edf").write_text("not a recording")
    events = {"a": r"$\rest$", "b": "<i>task</i>"}
    results = run(folder, window=200, events=events, event_column="event", hsic_delta=0.07)
    timearrow.compare(results, *events.values(), permutations=199, measure="score")
    return results


@pytest.fixture(scope="session")
def cap_report(cap):
    return write_report(cap)


@pytest.fixture(scope="session")
def study(run, tmp_path_factory):
    """Twelve subjects in two groups and two conditions."""
    folder = write_study(tmp_path_factory.mktemp("study"), subjects=12)
    return run(folder, window="4s", events="rest,task", max_order=(1, 0))


@pytest.fixture(scope="session")
def interaction(study):
    return timearrow.compare(study, "task", "rest", between="group", measure="irreversibility")


@pytest.fixture(scope="session")
def study_report(study, interaction):
    return write_report(study)


@pytest.fixture(scope="session")
def chromium():
    with browsers.start_chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with browsers.start_firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Opens a report, and fails the test if it logs, alerts or asks for anything else."""
    context, trouble = chromium.new_context(offline=True), []
    context.set_default_timeout(120_000)

    def visit(path):
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        own = (f"file://{path}", "data:")
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request))
        page.goto(own[0])
        if page.locator("#recordings").count():
            page.wait_for_selector(".recording h3")
        return page

    yield visit
    context.close()
    assert trouble == []


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    if request.param == "firefox":
        return request.getfixturevalue("firefox")
    return browsers.Chromium(request.getfixturevalue("visit"))


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()
