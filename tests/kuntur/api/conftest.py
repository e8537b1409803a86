import pytest

import kuntur


@pytest.fixture
def pool(module_pool, monkeypatch):
    """The module's pool, as this process's own."""
    monkeypatch.setenv("CONDOR_CONFIG", str(module_pool.dir / "condor_config"))
    monkeypatch.chdir(module_pool.work)
    return module_pool


@pytest.fixture(autouse=True)
def _no_overrides():
    yield
    kuntur.reload_config()
