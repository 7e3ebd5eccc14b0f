import sys
import threading

import pytest

import digline as dl
from digline import files


def test_a_write_outlasts_a_reader_that_has_the_file_open(tmp_path):
    path = tmp_path / "suite.toml"
    path.write_bytes(b"old")
    reader = threading.Timer(0.1, path.open("rb").close)
    reader.start()
    files.write_atomically(path, "new")
    reader.join()
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows keeps an open file in place")
def test_a_file_that_stays_open_is_kept_and_the_remedy_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_WAITS_FOR_READERS", (0.01,))
    path = tmp_path / "labels.csv"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(dl.DiglineError, match="close any program"):
        files.write_atomically(path, "new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_the_key_and_its_folder_are_the_owners_alone(tmp_path):
    private = dl.Client.init(tmp_path / "acme").private
    assert [path.stat().st_mode & 0o777 for path in (private, private / "key")] == [0o700, 0o600]


@pytest.mark.parametrize("name", ["aux", "COM1.x", "lpt²", "nul .txt"])
def test_no_suite_is_named_after_a_device_of_windows(tmp_path, name):
    with pytest.raises(dl.DiglineError, match="Windows"):
        dl.Client.init(tmp_path / "acme").suite_path(name)
