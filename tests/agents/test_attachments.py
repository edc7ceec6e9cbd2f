import base64

import pytest

from remit import Attachment
from remit.agents import showing, voices
from remit.core.limits import ATTACHMENT_BYTES
from remit.errors import InvalidInput
from remit.protocol.attachments import Attached, checked, from_json, text_in

PNG = b"\x89PNG\r\n\x1a\n...."


def file(name="a.png", media_type="image/png", data=PNG):
    return Attachment(name=name, media_type=media_type, data=data)


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: file(data=bytes(ATTACHMENT_BYTES + 1)), "20,971,521 bytes. The limit is 20,971,520"),
        (lambda: checked([file(data=bytes(ATTACHMENT_BYTES)), file()]), "Together"),
        (lambda: checked([file()] * 11), "11 attachments. The limit is 10"),
        (lambda: checked(["a.png"]), "list of remit.Attachment"),
        (lambda: file(data=b""), "no data"),
        (lambda: file(data="text"), "no data"),
        (lambda: file(name="a\nb"), "control character"),
        (lambda: file(media_type="image/heic"), "Convert it"),
        (lambda: file(media_type="image/svg+xml"), "Convert it"),
        (lambda: file(media_type=None), "Convert it"),
        (lambda: file(media_type="text/plain"), "not text in UTF-8"),
        (lambda: file(media_type="text/plain", data=b"x" * 100_001), "limit for text is 100,000"),
        (lambda: from_json({"name": "a", "media_type": "image/png", "data": "data:image/png;base64,AA=="}), "base64"),
        (lambda: from_json({"name": "a", "url": "a.png"}), "media_type"),
    ],
)
def test_a_file_that_cannot_be_sent_is_refused_with_the_way_out(make, told):
    with pytest.raises(InvalidInput, match=told):
        make()


def test_files_are_read_as_what_they_are():
    assert file("shot.jpg", "IMAGE/JPG").media_type == "image/png"
    exported = file("a.csv", "text/csv; charset=utf-16", "größe".encode("utf-16"))
    assert (exported.media_type, text_in(exported.data)) == ("text/csv", "größe")
    assert from_json({"name": "a.png", "media_type": "image/png", "data": base64.encodebytes(PNG).decode()}) == file()


def test_a_request_carries_the_newest_files_that_fit_and_a_task_names_files_whole():
    old, small, new = (
        Attached(id=name, name=name, media_type="image/png", size=size << 20)
        for name, size in (("a.png", 12), ("data.png", 1), ("b (1).png", 12))
    )
    assert showing.in_request([voices.customer("", [each]) for each in (old, small, new)]) == [new, small]
    assert showing.named_in({"task": "See\nDATA.png."}, [old, small, new]) == [small]
    assert showing.named_in(["b (1).png"], [old, small, new]) == [new]
