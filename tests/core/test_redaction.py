import asyncio
import sys

import pytest

from remit.core.logs import describe
from remit.core.redaction import redact, secrets_of
from remit.core.usercode import Escaped, Invoker


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at postgres://me:hunter2@db/x", "at postgres://***@db/x"),
        ("at postgres://me:hun@t/er2@db/x", "at postgres://***@db/x"),
        ("at https://hunter2@api/x", "at https://***@api/x"),
        ("host=db password='hunter 2' user=me", "host=db password=*** user=me"),
        ("GET /x?api_key=hunter2&page=2", "GET /x?api_key=***&page=2"),
        ("sent Bearer hunter2hunter2 and sk_live_hunter2", "sent Bearer *** and ***"),
        ("http://api:8080/users/ann@example.com is gone", "http://api:8080/users/ann@example.com is gone"),
    ],
)
def test_what_looks_like_a_credential_is_hidden(text, shown):
    assert redact(text) == shown


def test_a_requests_own_credentials_are_hidden_in_each_form():
    secrets = secrets_of("https://ann:p%40ss@api/v1?sig=a%2Fbcd", {"X-Auth": "abcd abcdefgh", "Accept": "text/plain"})
    said = "p@ss p%40ss YW5uOnBAc3M= a/bcd abcdefgh text/plain"
    assert redact(said, secrets) == "*** *** *** *** *** text/plain"


def test_a_secret_across_the_cut_is_not_shown_in_part():
    assert "hunt" not in redact("x" * 3_985 + " db://me:hunter2hunter2@host")


@pytest.mark.parametrize("raised", [ValueError, SystemExit, RecursionError])
def test_an_exception_whose_message_raises_is_still_named(raised):
    class Mute(Exception):
        def __str__(self):
            raise raised

    assert describe(Mute()) == "Mute: (its message could not be read)"


def test_a_group_reads_as_what_is_inside():
    inner = BaseExceptionGroup("inner", [KeyError("a"), asyncio.CancelledError()])
    assert describe(BaseExceptionGroup("outer", [OSError("token=abc"), inner])) == (
        "OSError: token=***; KeyError: 'a'; CancelledError"
    )
    many = describe(ExceptionGroup("many", [ValueError("x" * 5_000)] * 1_000))
    assert (many.count("ValueError"), many.endswith("; and more"), len(many) <= 1_000) == (3, True, True)


async def test_an_escaped_exception_reads_as_the_one_it_stands_for():
    invoke = Invoker(1)
    with pytest.raises(Escaped) as caught:
        await invoke(sys.exit, 3)
    invoke.close()
    assert describe(caught.value) == "SystemExit: 3"
