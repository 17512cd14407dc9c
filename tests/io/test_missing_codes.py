"""Codes that are ordinary values too: -1, and the largest integers of 16 and 32 bits."""

from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from timearrow.io.inputs import find_inputs
from timearrow.io.readers import open_source
from timearrow.preprocess.settings import InputSettings

RNG = np.random.default_rng(0)
NORMAL, COUNTS = RNG.normal(size=400), RNG.poisson(3, 400).astype(float)
RAIN = (RNG.exponential(2, 400) * (RNG.random(400) < 0.4)).round(1)
PULSE = (75 + 8 * NORMAL).round()
MANY, ONE = slice(7, None, 31), slice(7, 8)


def with_code(values, code, where=MANY):
    values = values.copy()
    values[where] = code
    return values


@pytest.fixture(params=["csv", "npy"])
def read(request, tmp_path):
    def values_and_notes(values, **options):
        path = tmp_path / f"data.{request.param}"
        if request.param == "npy":
            np.save(path, values)
        else:
            pd.DataFrame({"time": range(len(values)), "y": values}).to_csv(path, index=False)
        with TemporaryDirectory() as staging:
            source = open_source(find_inputs(path)[0], InputSettings.parse(options), staging)
            return source.samples.read(0, len(values)), " ".join(source.notes)

    return values_and_notes


CODED = {
    "rain": (RAIN, -1, MANY),
    "a long outage": (RAIN, -1, slice(100, 350)),
    "every third beat": (PULSE, -1, slice(0, None, 3)),
    "a pulse": (PULSE, -1, ONE),
    "probabilities": (RNG.random(400), -1, ONE),
    "signed": ((200 * NORMAL).round(), 32767, ONE),
    "unsigned": (PULSE, 65535, MANY),
    "32 bits": (COUNTS, 2**32 - 1, MANY),
    "negative 32 bits": (NORMAL, -(2**31), MANY),
}


@pytest.mark.parametrize("case", CODED)
def test_a_plain_code_is_missing(case, read):
    values, code, where = CODED[case]
    found, notes = read(with_code(values, code, where))
    np.testing.assert_allclose(found, with_code(values, np.nan, where))
    assert f"Took {code}," in notes.replace("'", "")
    assert not np.isnan(read(with_code(values, code, where), missing="none")[0]).any()


TRUE = {
    "signs": np.sign(NORMAL),
    "three states": np.sign(NORMAL.round()),
    "whole degrees": COUNTS - 1,
    "one frost": with_code((5 + 2 * NORMAL).round(1).clip(0.1), -1, ONE),
    "scaled to -1 and 1": 2 * (NORMAL - NORMAL.min()) / np.ptp(NORMAL) - 1,
    "clipped at -1": NORMAL.clip(-1),
    "logarithms of counts": np.log10(RNG.geometric(0.2, 400) - 1 + 0.1),
    "returns on bets": np.where(NORMAL < 0, RNG.uniform(0.3, 2, 400).round(2), -1),
    "clipped sound": (20_000 * NORMAL).round().clip(-32768, 32767),
    "a saturated converter": with_code((32_768 + 500 * NORMAL).round(), 65535),
    "a trigger": with_code(0 * NORMAL, 65535),
    "a full-scale square wave": 32767 * np.sign(NORMAL),
}


@pytest.mark.parametrize("case", TRUE)
def test_a_true_value_stays(case, read):
    np.testing.assert_allclose(read(TRUE[case])[0], TRUE[case])


def test_each_code_of_a_series_is_judged_on_its_own(read):
    degrees = with_code(COUNTS - 1, -999)
    np.testing.assert_array_equal(np.isnan(read(degrees)[0]), degrees == -999)
    pulse = with_code(with_code(with_code(PULSE, -999), -1, slice(3)), 65535, slice(3, 5))
    found, notes = read(pulse)
    np.testing.assert_array_equal(np.isnan(found), pulse != PULSE)
    assert all(code in notes for code in ("-999", "-1", "65535"))
