"""Whatever happens between runs, a finished folder holds what a fresh run on its inputs gives."""

import itertools
import os
import shutil
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import timearrow
from jobs.resilience.harness import Crash, crashing_after
from timearrow.analyses.irreversibility.analysis import Irreversibility
from timearrow.analyses.schemas import SCHEMAS
from timearrow.pipeline import plan, tasks

OPTIONS = {"window": 200, "analyses": "irreversibility,multichannel", "scheduler": "synchronous"}
NAMES = st.sampled_from(["a.npy", "b.npy", "c.npy", "d.npy"])
# A content is known by its number of windows.
CONTENTS = st.integers(1, 6)


def write_content(path, content):
    """An even number of windows lies in two channels."""
    path.parent.mkdir(exist_ok=True)
    values = np.random.default_rng(content).exponential(size=200 * content)
    np.save(path, values.reshape(2 - content % 2, -1))
    return str(path)


def tables_by_content(results, contents):
    """The rows of these sources, each under its content in place of its name."""
    tables = {}
    for table in SCHEMAS:
        rows = results.read(table).to_pylist()
        kept = [
            row | {"source": contents[row["source"]]} for row in rows if row["source"] in contents
        ]
        tables[table] = sorted(kept, key=lambda r: (r["source"], r.get("series"), r.get("start")))
    return tables


def without(tables, *prefixes):
    return {
        table: [{k: v for k, v in row.items() if not k.startswith(prefixes)} for row in rows]
        for table, rows in tables.items()
    }


@cache
def fresh_run(contents):
    with TemporaryDirectory() as work:
        named = {
            write_content(Path(work).resolve() / f"{each}.npy", each): each for each in contents
        }
        return tables_by_content(timearrow.run(list(named), Path(work, "out"), **OPTIONS), named)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.work = Path(self.cleanup.enter_context(TemporaryDirectory())).resolve()
        # So that inputs both share parts and span several.
        self.cleanup.enter_context(patch.object(tasks, "CHUNK_POINTS", 600))
        self.cleanup.enter_context(patch.object(plan, "LEAST_PART_COST", 2_500))
        self.cleanup.enter_context(patch.object(os, "fsync", lambda _: None))
        self.version = self.cleanup.enter_context(patch.object(Irreversibility, "version", 100))
        self.serial = itertools.count()
        self.inputs, self.out = self.work / "inputs", self.work / "out"
        self.files = {}
        self.safe = {}
        """The content of each source that nothing has given a run cause to remove."""

    @initialize(contents=st.lists(CONTENTS, min_size=2, max_size=3))
    def begin(self, contents):
        for name, content in zip("abc", contents, strict=False):
            self.write(f"{name}.npy", content)
        self.run(set(), prune=False)

    @rule(name=NAMES, content=CONTENTS)
    def write(self, name, content):
        (self.inputs / name).unlink(missing_ok=True)
        write_content(self.inputs / name, content)
        self.files[name] = content

    @rule(which=st.integers(0, 3), name=NAMES, how=st.sampled_from(["move", "copy", "link"]))
    def move_or_copy(self, which, name, how):
        old = sorted(self.files)[which % len(self.files)]
        if old != name:
            (self.inputs / name).unlink(missing_ok=True)
            act = {"move": shutil.move, "copy": shutil.copy2, "link": os.link}[how]
            act(self.inputs / old, self.inputs / name)
            self.files[name] = self.files.pop(old) if how == "move" else self.files[old]

    @rule(name=NAMES)
    def delete(self, name):
        if name in self.files and len(self.files) > 1:
            (self.inputs / name).unlink()
            del self.files[name]

    @rule(folder=st.sampled_from(["inputs", "out"]))
    def move_a_folder(self, folder):
        setattr(self, folder, getattr(self, folder).rename(self.work / str(next(self.serial))))

    @rule(which=st.integers(0, 9), how=st.sampled_from(["delete", "truncate", "flip"]))
    def damage(self, which, how):
        if files := sorted(self.out.glob("[!_]*/*.parquet"), reverse=True):
            path = files[which % len(files)]
            content = path.read_bytes()
            path.unlink()
            if how != "delete":
                flipped = content[:30] + bytes(30) + content[60:]
                path.write_bytes(flipped if how == "flip" else content[: len(content) // 2])
            self.safe = {}

    @rule()
    def change_the_method(self):
        Irreversibility.version += 1

    @rule(left_out=st.sets(NAMES, max_size=2), changes=st.integers(0, 30))
    def kill_a_run(self, left_out, changes):
        with suppress(Crash), crashing_after(changes):
            timearrow.run(list(self.name(left_out)), self.out, **OPTIONS)

    @rule(left_out=st.sets(NAMES, max_size=2), prune=st.sampled_from([False, False, True]))
    def run(self, left_out, prune):
        named = self.name(left_out)
        assert not timearrow.run(list(named), self.out, prune=prune, **OPTIONS).failures
        results = timearrow.open_results(self.out)
        sources, windows = results.sources.set_index("source"), results.windows
        assert not windows.duplicated(["source", "series", "start"]).any()
        assert windows["source"].value_counts().to_dict() == dict(
            sources["windows"][sources["windows"] > 0]
        )
        held = dict(sources["windows"][sources["status"] == "ok"])
        assert len(set(held.values())) == len(held), "a content is counted twice"
        assert {held[source] for source in named if source in held} == set(named.values())
        assert all(held[source] == named[source] for source in named if source in sources.index)
        assert not named.keys() & set(results.outdated)
        if prune:
            assert sources.index.isin(list(named)).all()
        else:
            assert set(self.safe.values()) <= set(held.values()), "rows were lost"
        # What is left of an input whose part was lost still counts in the others' q-values.
        ignored = ("notes",) if len(held) == len(sources) else ("notes", "q_")
        found, fresh = tables_by_content(results, held), fresh_run(frozenset(held.values()))
        assert without(found, *ignored) == without(fresh, *ignored)
        self.safe = held

    def name(self, left_out):
        names = self.files.keys() - left_out or self.files.keys()
        named = {str(self.inputs / name): self.files[name] for name in sorted(names)}
        self.safe = {source: kept for source, kept in self.safe.items() if source not in named}
        return named

    def teardown(self):
        with self.cleanup:
            if self.files:
                self.run(set(), prune=False)


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=int(os.environ.get("TIMEARROW_HISTORIES", 20)),
    stateful_step_count=12,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # Shrinking a history takes minutes.
)
