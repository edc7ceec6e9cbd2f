"""How the examples' scripted models read what they are given."""

import json
from typing import Any
from xml.etree import ElementTree

from remit.testing import ModelRequest


def given(request: ModelRequest) -> dict[str, Any]:
    """A briefing's task, and its artifacts by name. The examples' artifacts are all records."""
    briefing = ElementTree.fromstring(request.user)
    artifacts = {each.attrib["name"]: json.loads(each.text or "") for each in briefing.iter("artifact")}
    return {"task": briefing.findtext("task"), **artifacts}
