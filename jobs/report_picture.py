"""Takes the README's picture of the demo's report. It needs Playwright, and chromium on the PATH.

python -m jobs.report_picture timearrow-demo/report.html docs/report.png
"""

import shutil
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

RECORDING = "simulated_forward.csv"
# Leaves the answer, and one recording's scalp maps and heatmap.
CUT = """
    #answer > :is(.note, h3, ul:not(.answer)), #recordings ~ *, footer { display: none }
    .recording > :not(:has([data-name$="-score"])), .caption { display: none }
    body { padding-bottom: 0 }
"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@click.command(help=__doc__)
@click.argument("report", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("picture")
def main(report: Path, picture: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        size = {"width": 1180, "height": 600}
        page = browser.new_page(viewport=size, device_scale_factor=1.25, offline=True)
        page.goto(report.as_uri())
        page.select_option("#recording", label=RECORDING)
        page.get_by_role("heading", name=RECORDING).wait_for()
        page.add_style_tag(content=CUT)
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=picture, full_page=True)


if __name__ == "__main__":
    main()
