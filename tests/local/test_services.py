import asyncio
import os
import signal
import socket
import sys
from urllib.parse import urlsplit
from urllib.request import urlopen

import asyncpg
import pytest
from temporalio.client import Client

from remit.errors import Conflict, Unavailable
from remit.local import Postgres, Services, Temporal, server

OWNER = """
import asyncio, signal, sys
from remit.local import Services

async def main():
    async with Services() as services:
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, lambda: print("interrupted", flush=True))
        print(services.database_url, services.temporal_address, flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    # pytest's folders are closed to other users, as root's home is.
    return tmp_path_factory.mktemp("a shop's project") / ".remit"


@pytest.fixture(scope="module")
async def services(folder):
    async with Services(folder, ui=True) as services:
        yield services


async def query(url, sql, **options):
    connection = await asyncpg.connect(url, **options)
    try:
        return await connection.fetchval(sql)
    finally:
        await connection.close()


def listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(address if "//" in address else f"//{address}").port)) == 0


async def test_postgres_is_durable_unicode_and_private(services):
    wanted = {"fsync": "on", "server_encoding": "UTF8", "max_connections": "300", "listen_addresses": "127.0.0.1"}
    assert {name: await query(services.database_url, f"show {name}") for name in wanted} == wanted
    assert await query(services.database_url, "show unix_socket_directories") == ""
    assert await query(services.database_url, "select lower('É')") == "é"
    with pytest.raises(asyncpg.InvalidPasswordError):
        await query(services.database_url, "select 1", password="")


async def test_the_ui_is_served(services):
    with urlopen(f"{services.ui_url}/api/v1/namespaces") as response:
        assert b'"default"' in response.read()


async def test_a_folder_in_use_is_refused_and_its_owner_carries_on(services, folder):
    with pytest.raises(Unavailable, match="already running from"):
        async with Services(folder):
            pass

    assert await query(services.database_url, "select 1") == 1
    assert listens(services.temporal_address)


@pytest.mark.parametrize("kill", [False, True])
async def test_postgres_comes_back_at_the_same_address_with_its_data(services, folder, kill):
    url, log = services.database_url, folder / "postgres/server.log"
    await query(url, f"create table kept_{kill} as select 7")
    log.write_text("")

    await services.postgres.stop(kill=kill)
    assert not listens(url)
    await services.postgres.start()

    assert await query(url, f"select * from kept_{kill}") == 7
    assert ("automatic recovery" in log.read_text()) is kill


async def test_temporal_keeps_workflows_through_a_crash_and_loses_them_to_a_wipe(services):
    client = await Client.connect(services.temporal_address)
    handle = await client.start_workflow("Anything", id="kept", task_queue="nobody")
    with pytest.raises(Conflict, match="stop"):
        await services.temporal.wipe()

    await services.temporal.stop(kill=True)
    assert not listens(services.temporal_address)
    await services.temporal.start()
    assert (await handle.describe()).run_id == handle.result_run_id

    await services.temporal.stop(kill=True)
    await services.temporal.wipe()
    await services.temporal.start()
    # The first is still running, so this would be refused had it survived.
    again = await client.start_workflow("Anything", id="kept", task_queue="nobody")
    assert again.result_run_id != handle.result_run_id


async def test_data_lives_in_the_folder_and_moves_with_it(tmp_path):
    async with Postgres(tmp_path / "before") as postgres:
        await query(postgres.url, "create table kept as select 7")
    (tmp_path / "before").rename(tmp_path / "after")

    async with Postgres(tmp_path / "after") as postgres:
        assert await query(postgres.url, "select * from kept") == 7


@pytest.mark.parametrize(("kind", "address"), [(Postgres, "url"), (Temporal, "address")])
async def test_a_port_lost_to_a_race_is_replaced(monkeypatch, kind, address):
    is_free, stolen = server._is_free, []
    with socket.socket() as rival:

        def free_and_then_taken(port):
            free = is_free(port)
            if free and not stolen:
                rival.bind(("127.0.0.1", port))
                rival.listen()
                stolen.append(port)
            return free

        monkeypatch.setattr(server, "_is_free", free_and_then_taken)
        async with kind() as running:
            assert f":{stolen[0]}" not in getattr(running, address)
            assert listens(getattr(running, address))


async def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Unavailable, match="Choose another folder"):
        async with Services(tmp_path / "file"):
            pass


async def test_servers_ignore_ctrl_c_and_leave_nothing_when_their_owner_is_killed(tmp_path):
    owner = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", OWNER),
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    try:
        url, address = (await owner.stdout.readline()).decode().split()
        assert len(list(tmp_path.iterdir())) == 2
        os.killpg(owner.pid, signal.SIGINT)
        assert await owner.stdout.readline() == b"interrupted\n"
        assert await query(url, "select 1") == 1
        await (await Client.connect(address)).count_workflows()
    finally:
        owner.kill()
        await owner.wait()

    async with asyncio.timeout(30):
        while any(tmp_path.iterdir()):
            await asyncio.sleep(0.02)
    assert not listens(url)
    assert not listens(address)
