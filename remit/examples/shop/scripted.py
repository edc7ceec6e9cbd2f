"""A scripted model for one story at the support desk. It claims the refund too early, on purpose."""

import struct
import zlib

from remit import Attachment
from remit.testing.scripted import ModelRequest, call, report
from remit.testing.scripted_steps import StepLike

CUSTOMER, ORDER, CENTS = "C-9931", "ORD-2045", 24_900
COMPLAINT = f"The grinder from {ORDER} arrived cracked. Here is a photo."
WANTS_A_PERSON = "Can I talk to a person about a replacement?"
TOO_EARLY = "Your refund is done."


def photo() -> Attachment:
    """One grey pixel, which stands in for the cracked grinder."""
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(b"\0\x80"), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return Attachment(name="grinder.png", media_type="image/png", data=b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def script(request: ModelRequest) -> StepLike:
    said, turn = request.user, request.turn
    if request.agent == "billing":
        asking = call("refund", order_id=ORDER, cents=CENTS)
        return (call("get_order", order_id=ORDER), asking, report("Asked for the refund."))[turn]
    if COMPLAINT in said:
        return TOO_EARLY if turn else call("billing", task=f"Refund the cracked grinder on {ORDER}.")
    if "The refund is not done" in said:
        return "I am sorry about the grinder. Please confirm the refund."
    if WANTS_A_PERSON in said:
        asking = call("hand_to_person", reason="Asks about a replacement.")
        return "A colleague will join you here." if turn else asking
    if said.startswith("[From the ledger"):
        paid = '"succeeded"' in said.splitlines()[-1]
        return f"Good news: your ${CENTS / 100:.2f} refund has been paid." if paid else "The refund did not go through."
    return "You are welcome!"
