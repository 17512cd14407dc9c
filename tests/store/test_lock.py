import time
from uuid import uuid4

import pytest

from timearrow.core.wording import without_secrets
from timearrow.store import lock
from timearrow.store.folder import Folder
from timearrow.store.lock import FolderInUseError, FolderLostError, is_in_use, locked


@pytest.fixture
def remote():
    return Folder.at(f"memory://{uuid4().hex}")


@pytest.fixture(params=["local", "remote"])
def folder(request, tmp_path, remote):
    return Folder.at(tmp_path) if request.param == "local" else remote


def leave_lease(folder, number):
    content = f'{{"holder": "another", "renewed": {time.time()}}}'
    folder.put(f"{lock.LEASES}/{number}", content.encode())


def test_one_run_at_a_time(folder, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 3600)
    monkeypatch.setattr(lock, "RENEW_SECONDS", 0.05)
    with locked(folder):
        assert is_in_use(folder)
        with pytest.raises(FolderInUseError), locked(folder):
            pass
    assert not is_in_use(folder)
    with locked(folder):
        pass


def test_a_crashed_run_s_lease_lapses(remote, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.2)
    leave_lease(remote, 1)
    with locked(remote):
        assert remote.names(lock.LEASES) == ["2"]


def test_a_run_that_slept_through_its_lease_stops_and_spares_its_successor(remote, monkeypatch):
    with locked(remote) as confirm:
        leave_lease(remote, 2)
        monkeypatch.setattr(lock, "LEASE_SECONDS", 0)
        with pytest.raises(FolderLostError):
            confirm()
    assert "2" in remote.names(lock.LEASES)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("no sftp://me:p@ss@host/a@b here", "no sftp://host/a@b here"),
        ("403, url='https://host/a.edf?X-Amz-Signature=abc'", "403, url='https://host/a.edf'"),
        ("s3://bucket/day-?.csv", "s3://bucket/day-?.csv"),
    ],
)
def test_credentials_are_kept_out_of_messages(text, shown):
    assert without_secrets(text) == shown
