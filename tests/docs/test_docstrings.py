import doctest
import inspect

import pytest

import timearrow
from jobs import signatures
from timearrow.pipeline.settings import RunSettings

CALLS = [name for name in timearrow.__all__ if inspect.isfunction(getattr(timearrow, name))]


@pytest.mark.parametrize("name", CALLS)
def test_a_public_call_names_and_explains_its_keywords(name):
    function = getattr(timearrow, name)
    text, parameters = inspect.getdoc(function), inspect.signature(function).parameters
    for section in ("Parameters", "Returns", "Examples"):
        assert f"\n{section}\n{'-' * len(section)}\n" in text
    entries = text.partition("\nParameters\n")[2].partition("\nReturns\n")[0].splitlines()
    named = {word.strip("* ") for line in entries for word in line.partition(" : ")[0].split(",")}
    assert set(parameters) <= named
    assert all(each.kind is not each.VAR_KEYWORD for each in parameters.values())


@pytest.mark.parametrize("name", [*CALLS, "Result"])
def test_its_examples_hold(name):
    public, runner = getattr(timearrow, name), doctest.DocTestRunner()
    for examples in doctest.DocTestFinder().find(public, name):
        assert not runner.run(examples).failed


def test_the_stub_is_up_to_date():
    assert signatures.STUB.read_text("utf-8") == signatures.stub(), "run python -m jobs.signatures"


def test_the_stub_has_every_option_of_run_with_a_default_that_changes_nothing():
    stubbed = {}
    exec(signatures.STUB.read_text("utf-8"), stubbed)
    defaults = {name: stubbed["run"].__kwdefaults__[name] for name in RunSettings.model_fields}
    assert RunSettings.parse(defaults) == RunSettings.parse({})
