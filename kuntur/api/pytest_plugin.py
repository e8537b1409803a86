"""Fixtures for other projects' tests. pytest loads this for every run, so it imports little."""

from collections.abc import Iterator, Mapping

import pytest

import kuntur


@pytest.fixture
def kuntur_settings() -> Mapping[str, object] | str:
    """The settings of `kuntur_pool`. Override or parametrize it."""
    return {}


@pytest.fixture
def kuntur_pool(kuntur_settings: Mapping[str, object] | str) -> "Iterator[kuntur.Pool]":
    """A private pool for one test, which Schedd() and the condor_* commands reach."""
    with kuntur.Pool(kuntur_settings) as pool:
        yield pool
