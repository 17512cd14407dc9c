"""Marks for the tests that need what `.ci/services` installs and starts."""

import os

import pytest


def needs(what):
    return pytest.mark.skipif(
        "TIMEARROW_SERVICES" not in os.environ, reason=f"needs {what}: source .ci/services first"
    )
