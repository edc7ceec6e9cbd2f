"""A docx as Markdown-like text. Word stores no clause numbers, only the rules for them, so they are worked out here."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from remit.files.source import damaged_as, require, unpack

_Element: TypeAlias = Any

_KIND = "a docx document"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_SKIPPED = {_W + "del", _W + "moveFrom", _W + "pPr", _W + "rPr", _FALLBACK}
_CHARACTERS = {_W + "tab": "\t", _W + "br": "\n", _W + "cr": "\n", _W + "noBreakHyphen": "-"}
_NOTES = {_W + "footnoteReference": "", _W + "endnoteReference": "e"}
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}


def read_docx(raw: bytes) -> str:
    plain = unpack(raw, folder="word/", kind=_KIND)
    require("docx", _KIND)
    from docx import Document
    from docx.oxml.parser import parse_xml

    with damaged_as(_KIND):
        document = Document(plain)
        parts = {
            name: parse_xml(link.target_part.blob)
            for link in document.part.rels.values()
            if (name := link.reltype.rpartition("/")[2]) in ("numbering", "footnotes", "endnotes")
        }
        reader = _Reader(document.styles.element, parts.get("numbering"))
        blocks = list(reader.blocks(document.element.body))
        for part, prefix in (("footnotes", ""), ("endnotes", "e")):
            for note in parts.get(part, ()):
                if text := " ".join(reader.blocks(note)):
                    blocks.append(f"[^{prefix}{note.get(_W + 'id')}]: {text}")
    return "\n\n".join(blocks)


def _find(element: _Element, path: str) -> _Element:
    return None if element is None else element.find("/".join(_W + step for step in path.split("/")))


def _setting(element: _Element, path: str) -> str | None:
    found = _find(element, path)
    return None if found is None else str(found.get(_W + "val", "1"))


def _by(element: _Element, tag: str, attribute: str) -> dict[str | None, _Element]:
    return {} if element is None else {child.get(_W + attribute): child for child in element.findall(_W + tag)}


def _within(element: _Element, *tags: str) -> Iterator[_Element]:
    """The nearest descendants with these tags, through content controls and tracked insertions."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED:
            yield from _within(child, *tags)


def _is_raised(run: _Element) -> bool:
    return (
        _setting(run, "rPr/vertAlign") == "superscript"
        or _setting(run, "rPr/rStyle") in ("FootnoteReference", "EndnoteReference")
        or re.match("[1-9]", _setting(run, "rPr/position") or "") is not None
    )


def _text(paragraph: _Element) -> str:
    pieces, raised = [], False
    for node in _within(paragraph, _W + "t", _W + "txbxContent", *_CHARACTERS, *_NOTES):
        if node.tag in _NOTES:
            pieces.append(f"[^{_NOTES[node.tag]}{node.get(_W + 'id')}]")
        elif node.tag != _W + "txbxContent":
            # Or a footnote mark that was typed by hand would turn 5000 into 50001.
            was, raised = raised, _is_raised(node.getparent())
            if raised and not was and (node.text or "")[:1].isdigit():
                pieces.append("^")
            pieces.append(_CHARACTERS.get(node.tag) or node.text or "")
    return "".join(pieces).strip()


def _spell(number: int, style: str | None) -> str:
    if style == "none":
        return ""
    if style in ("lowerLetter", "upperLetter") and 0 < number < 800:
        word = chr(ord("A") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style in ("lowerRoman", "upperRoman") and 0 < number < 4000:
        word = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            word += letters * times
    else:
        return f"{number:02}" if style == "decimalZero" else str(number)
    return word.lower() if style.startswith("lower") else word


class _Reader:
    def __init__(self, styles: _Element, numbering: _Element) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._schemes = _by(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str | None, int]] = set()

    def blocks(self, parent: _Element) -> Iterator[str]:
        for block in _within(parent, _W + "p", _W + "tbl"):
            if block.tag == _W + "tbl":
                yield from filter(None, [self._table(block)])
                continue
            yield from filter(None, [self._paragraph(block)])
            for box in _within(block, _W + "txbxContent"):
                yield from self.blocks(box)

    def _table(self, table: _Element) -> str:
        rows = []
        for row in _within(table, _W + "tr"):
            cells = [""] * min(63, int(_setting(row, "trPr/gridBefore") or 0))
            for cell in _within(row, _W + "tc"):
                cells.append(" ".join(" ".join(self.blocks(cell)).split()).replace("|", "\\|"))
                cells += [""] * min(63, int(_setting(cell, "tcPr/gridSpan") or 1) - 1)
            if any(cells):
                rows.append(cells)
        if rows:
            rows.insert(1, ["---"] * len(rows[0]))
        return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)

    def _paragraph(self, paragraph: _Element) -> str:
        text = _text(paragraph)
        if not text and _find(paragraph, "pPr/rPr/del") is not None:
            return ""
        chain = [paragraph]
        style = self._styles.get(_setting(paragraph, "pPr/pStyle"))
        while style is not None and style not in chain:
            chain.append(style)
            style = self._styles.get(_setting(style, "basedOn"))
        # An empty paragraph uses up its number too.
        label = self._label(chain)
        return " ".join(filter(None, [_heading(chain), label, text])) if text else ""

    def _label(self, chain: list[_Element]) -> str:
        list_id = _inherited(chain, "pPr/numPr/numId")
        if list_id not in self._lists:
            return ""
        scheme_id = _setting(self._lists[list_id], "abstractNumId")
        if linked := _setting(self._schemes.get(scheme_id), "numStyleLink"):
            shared = self._lists.get(_setting(self._styles.get(linked), "pPr/numPr/numId"))
            scheme_id = _setting(shared, "abstractNumId")
        overrides = _by(self._lists[list_id], "lvlOverride", "ilvl")
        levels = _by(self._schemes.get(scheme_id), "lvl", "ilvl")
        levels |= {key: own for key, override in overrides.items() if (own := _find(override, "lvl")) is not None}

        style_ids = {style.get(_W + "styleId") for style in chain[1:]}
        by_style = next((key for key, level in levels.items() if _setting(level, "pStyle") in style_ids), None)
        depth = min(8, int(_inherited(chain, "pPr/numPr/ilvl") or by_style or 0))
        level = levels.get(str(depth))

        def start(at: int) -> int:
            return int(_setting(levels.get(str(at)), "start") or 0)

        # Lists that share a scheme share its count, unless one says that it starts again.
        counts = self._counts.setdefault(scheme_id, {})
        restart = None if (list_id, depth) in self._begun else _setting(overrides.get(str(depth)), "startOverride")
        self._begun.add((list_id, depth))
        counts[depth] = int(restart) if restart else counts.get(depth, start(depth) - 1) + 1
        for above in range(depth):
            counts.setdefault(above, start(above))
        for below in range(depth + 1, 9):
            if depth < int(_setting(levels.get(str(below)), "lvlRestart") or 9):
                counts.pop(below, None)

        if _setting(level, "numFmt") == "bullet":
            return "  " * depth + "-"
        legal = _setting(level, "isLgl") in ("1", "true", "on")

        def spelled(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            return _spell(counts.get(at, start(at)), None if legal else _setting(levels.get(str(at)), "numFmt"))

        return re.sub(r"%([1-9])", spelled, _setting(level, "lvlText") or "").strip()


def _inherited(chain: list[_Element], path: str) -> str | None:
    return next((found for element in chain if (found := _setting(element, path)) is not None), None)


def _heading(chain: list[_Element]) -> str:
    outline = _inherited(chain, "pPr/outlineLvl")
    if outline is not None:
        return "#" * min(6, int(outline) + 1) if int(outline) < 9 else ""
    for style in chain[1:]:
        if named := re.fullmatch(r"title|heading ([1-9])", (_setting(style, "name") or "").lower()):
            return "#" * min(6, int(named[1] or 1))
    return ""
