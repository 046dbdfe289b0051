import os

import pytest


@pytest.fixture(autouse=True)
def own_settings_and_state(monkeypatch, tmp_path_factory):
    for name in list(os.environ):
        if name.startswith("CANDOR_") and not name.startswith("CANDOR_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    # Tests of the symbolic search turn it on.
    monkeypatch.setenv("CANDOR_PROOF_SECONDS", "0")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
