"""A stdio server of the 2025 protocol, which lists the tools in its argument one to a page. It starts at once."""

import json
import sys

tools = json.loads(sys.argv[1])
endless = len(sys.argv) > 2
print("Starting up, on the wrong stream.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    if "id" not in request:
        continue
    if request["method"] == "initialize":
        info = {"name": "old", "version": "1"}
        answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
    elif request["method"] == "tools/list":
        at = int(params.get("cursor") or 0)
        more = {"nextCursor": "0" if endless else str(at + 1)} if endless or at + 1 < len(tools) else {}
        answer = {"result": {"tools": tools[at : at + 1], **more}}
    elif request["method"] == "tools/call":
        answer = {"result": {"content": [{"type": "text", "text": json.dumps(params)}]}}
    else:
        answer = {"error": {"code": -32601, "message": "Method not found"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
