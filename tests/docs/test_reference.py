import re

import pytest

from jobs import reference
from timearrow.analyses.schemas import SCHEMAS
from timearrow.cli import main
from timearrow.cli.options import help_of
from timearrow.comparing.settings import CompareSettings
from timearrow.pipeline.settings import RunSettings

ROOT = reference.PAGE.parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def explained():
    """The first word of each table row that has a meaning beside it."""
    return set(re.findall(r"(?m)^\| `([-\w]+).* \| \S.* \|$", reference.PAGE.read_text("utf-8")))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^-\w ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_reference_page_is_up_to_date():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run python -m jobs.reference"


def test_every_option_is_explained():
    flags = {option.opts[0] for command in main.commands.values() for option in command.params}
    assert {flag for flag in flags if flag.startswith("--")} <= explained()


@pytest.mark.parametrize("table", SCHEMAS)
def test_a_table_s_sections_list_its_columns_and_no_others(table):
    listed = []
    for section in reference.page().partition("## Columns")[2].split("### ")[1:]:
        title, _, rows = section.partition("\n")
        if (f"`{table}`" in title) != title.startswith("Every table but"):
            listed += re.findall(r"(?m)^\| `(\w+)` \| \S+ \| \S", rows)
    assert sorted(listed) == sorted(SCHEMAS[table].names)


@pytest.mark.parametrize("name", ["scales", "lags", "measure"])
def test_a_default_of_several_values_can_be_typed_as_it_is_shown(name):
    settings = CompareSettings if name == "measure" else RunSettings
    (shown,) = re.findall(r"\[default: (.*)\]", help_of(settings.model_fields[name]))
    assert settings.parse({name: shown}) == settings.parse({})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)
