import asyncio
import os

import pytest

from remit.errors import Unavailable
from remit.local import conda, programs

WHOLE = ("postgres", "initdb", "psql", "pg_dump")


def scripts(folder, names, prints):
    folder.mkdir()
    for name in names:
        (folder / name).write_text(f"#!/bin/sh\necho '{prints}'\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """A machine with no programs and an empty cache. Lists what it would have fetched."""
    asked = []

    async def download(spec, prefix, title):
        asked.append(spec)
        await asyncio.sleep(0)
        (prefix / "bin").mkdir(parents=True)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(conda, "_download", download)
    monkeypatch.setattr(conda, "is_root", lambda: False)
    monkeypatch.setattr(programs, "is_root", lambda: False)
    monkeypatch.setattr(programs, "POSTGRES_HOMES", ())
    return asked


async def test_wrappers_and_old_versions_are_passed_over_and_links_are_followed(downloads, monkeypatch, tmp_path):
    wrapper = scripts(tmp_path / "wrapper", ["postgres"], "postgres (PostgreSQL) 16.1")
    old = scripts(tmp_path / "old", WHOLE, "postgres (PostgreSQL) 12.3")
    whole = scripts(tmp_path / "whole", WHOLE, "postgres (PostgreSQL) 16.1")
    (tmp_path / "postgres").symlink_to(whole / "postgres")
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, [wrapper, old, tmp_path])))

    assert await programs.find_postgres(None) == whole
    assert downloads == []


async def test_existing_data_gets_its_own_major_version(downloads, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(scripts(tmp_path / "newer", WHOLE, "postgres (PostgreSQL) 17.2")))

    assert await programs.find_postgres(16) == tmp_path / "cache/remit/postgres-16/bin"
    assert downloads == ["postgresql 16.*"]


@pytest.mark.parametrize(("server", "used"), [("1.31.0", True), ("1.22.4", False)])
async def test_an_installed_temporal_is_used_unless_it_is_too_old(downloads, monkeypatch, tmp_path, server, used):
    folder = scripts(tmp_path / "bin", ["temporal"], f"temporal version 0.0.0-DEV (Server {server}, UI 2.49.1)")
    monkeypatch.setenv("PATH", str(folder))

    assert (await programs.find_temporal() == folder / "temporal") is used


async def test_simultaneous_first_runs_install_once(downloads):
    found = await asyncio.gather(*(programs.find_temporal() for _ in range(3)))

    assert len(set(found)) == len(downloads) == 1


async def test_a_broken_download_is_one_line_and_is_not_taken_for_an_installation(downloads, monkeypatch):
    async def broken(spec, prefix, title):
        (prefix / "bin").mkdir(parents=True)
        raise RuntimeError("connection\nreset")

    with monkeypatch.context() as patch:
        patch.setattr(conda, "_download", broken)
        with pytest.raises(Unavailable, match=r"Could not install Temporal .*\(connection reset\).*PATH"):
            await programs.find_temporal()

    await programs.find_temporal()
    assert len(downloads) == 1
