"""What a server's answer to a write means. Some give a failure as an ordinary result, and the unknown is doubt."""

import re
from collections.abc import Callable

from mcp.types import CallToolResult

from remit.core import usercode
from remit.core.data import Json
from remit.core.logs import describe
from remit.ledger.answers import Failed, Happened, Pending, Refused, StillUnknown
from remit.ledger.http_providers import PROVIDERS, refusal_in
from remit.mcp.options import McpEffect
from remit.mcp.results import all_of, body_of, error_of, parts_of, text_of

Verdict = Happened | Pending | Failed


async def verdict_on(result: CallToolResult, tool: str, options: McpEffect, shown: Callable[[str], str]) -> Json:
    """What an `@effect` would return, or raises `Refused`."""
    failure = result.is_error or any(map(refusal_in, (body_of(result), *parts_of(result))))
    what = "gave an answer that is not a known success"
    if options.interpret and not result.is_error:
        try:
            answer = await usercode.finish(options.interpret(body_of(result)))
        except Refused:
            raise
        except Exception as error:
            answer, what = None, f"gave an answer on which interpret failed ({shown(describe(error))})"
        if isinstance(answer, Verdict | StillUnknown):
            return answer
    elif options.provider and not result.is_error:
        if verdict := _by_provider(result, tool, options, shown):
            return verdict
    elif not failure:
        return all_of(result)
    said = shown(error_of(result))
    # Only a failure is matched: a success may quote the same words, and a false "failed" frees the key.
    if failure and options.refused and re.search(options.refused, text_of(result)):
        raise Refused(said)
    # Servers report every exception alike, also one raised after the money has moved.
    what = "reported an error" if failure else what
    return StillUnknown(f"The server {what}, which does not show that nothing happened: {said}")


def _by_provider(result: CallToolResult, tool: str, options: McpEffect, shown: Callable[[str], str]) -> Verdict | None:
    provider, body = PROVIDERS[str(options.provider)], body_of(result)
    # Over HTTP, the path tells whether "cancelled" is what was asked for. Here the operation's name does.
    cancels = re.search("cancel|void", " ".join(map(str, (tool, *options.when.values()))), re.IGNORECASE)
    read = provider.read(body, "/cancel" if cancels else "")
    if read.meaning == "happened":
        return Happened(body, ref=read.ref)
    if read.meaning == "failed":
        return Failed(shown(f'{provider.name} says "{read.status}". {read.reason or ""}'), ref=read.ref)
    return Pending(ref=read.ref) if read.meaning and read.ref else None
