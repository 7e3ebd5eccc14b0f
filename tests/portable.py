"""For tests that need a program which a machine may lack."""

import shutil

import pytest


def need(program):
    if not shutil.which(program):
        pytest.skip(f"there is no {program} on the PATH")
