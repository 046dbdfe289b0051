import errno
import os

import pytest

from candor.core.errors import InputError
from candor.project.files import SourceFile
from harness import DOUBLE, define, suggest_file


@pytest.fixture
def twins(tmp_path):
    (file := tmp_path / "m.py").write_text(DOUBLE)
    os.link(file, twin := tmp_path / "twin.py")
    return file, twin


def test_hard_links_stay_one_file(twins):
    file, twin = twins
    given = define("double(n)", "return 2 * n", "return n + n", "return n * 2")
    assert suggest_file(file, given, "--write").returncode == 0
    assert (file.samefile(twin), "return" in twin.read_text()) == (True, True)
    assert not list(file.parent.glob("*.orig"))


@pytest.mark.parametrize(("failing", "copies"), [({1}, 0), ({2}, 0), ({2, 3}, 1)])
def test_a_failed_write_loses_no_text(twins, monkeypatch, failing, copies):
    file, calls = twins[0], iter(range(1, 9))

    def fsync(_):
        if next(calls) in failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space"):
        SourceFile(file, file.read_bytes(), "utf-8").replace_with(SourceFile(file, b"x", "utf-8"))
    kept = [file, *file.parent.glob("*.orig")]
    assert [path.read_text() for path in kept] == [DOUBLE] * (1 + copies)
