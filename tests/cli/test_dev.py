import asyncio
import stat

import aiohttp

from remit.core.settings import DEV_FILE
from tests.cli.commands import finished, in_process, started


async def test_other_commands_find_dev_while_it_runs_and_are_told_when_it_has_gone(tmp_path, monkeypatch, capsys):
    run, found = in_process(monkeypatch, capsys, tmp_path, {}), tmp_path / DEV_FILE
    async with started("dev", "remit.examples.shop:team", cwd=tmp_path) as dev:
        lines = [(await dev.stdout.readline()).decode() for _ in range(3)]
        assert "ready" in lines[0], await dev.stderr.read()
        assert stat.S_IMODE(found.stat().st_mode) == 0o600
        async with aiohttp.request("GET", f"{lines[2].split()[-1]}/healthz") as health:
            assert health.status == 200
        hello = await run("send", "support", "c", "Hello", "--principal", "C-9931")
        assert "refund order_id=... cents=..." in hello.out
        await run("send", "support", "c", "refund order_id=ord-2041 cents=4200", "--principal", "C-9931")
        assert [(op["key"], op["state"]) for op in (await run("ops", "list", "--json")).json] == [
            ("refund:ORD-2041", "succeeded")
        ]
        assert "already running" in (await run("dev", "remit.examples.shop:team")).complaint
        written = found.read_text()
        dev.terminate()
        ran = await asyncio.wait_for(finished(dev), 60)
    assert (ran.code, found.exists()) == (0, False)
    assert "No model is configured" in ran.err
    assert "Traceback" not in ran.err

    found.write_text(written)
    assert "no longer running" in (await run("ops", "list")).complaint
