import asyncio
import re
import sys
from pathlib import Path

CONFIG = """
[[operations]]
include-path-regex = "^/v1/teams/"
parameters = {{ "path.team" = "support", "path.flow" = "total", "path.effect" = "refund" }}

[[operations]]
include-path-regex = "^/v1/operations/"
parameters = {{ "path.id" = "{operation}" }}
"""


async def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_document(site, tmp_path):
    await site.client.send("support", "c-1", "ORD-1 was charged twice")
    (op,) = await site.client.operations()
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(operation=op.id))
    process = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{site.server.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {site.secrets['admin']}"),
        *("--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"),
        *("--phases", "fuzzing", "--max-examples", "12", "--generation-deterministic", "--no-color"),
        *("--suppress-health-check", "all", "--request-timeout", "60"),
        # It never ends. Its two parameters are tried in test_events.py.
        *("--exclude-path", "/v1/events"),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        report = (await process.communicate())[0].decode()
    finally:
        if process.returncode is None:
            process.kill()
    assert process.returncode == 0, report
    paths = (await site.get("/openapi.json", None)).json["paths"]
    assert int(re.search(r"Tested: (\d+)", report)[1]) == len(paths) - 1
