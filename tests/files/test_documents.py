import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, TextStringObject

from remit.errors import InvalidInput
from remit.files import read_text

W = nsdecls("w")
PICTURE = b"BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI\n"


def words(text):
    return f"BT /F 12 Tf 20 100 Td ({text}) Tj ET".encode()


def dictionary(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(folder, *pages, password=None):
    writer = PdfWriter()
    font = dictionary(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for drawing in pages:
        page, content = writer.add_blank_page(200, 200), DecodedStreamObject()
        content.set_data(drawing)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(folder / "c.pdf")
    return folder / "c.pdf"


def text_of(document, folder):
    document.save(folder / "c.docx")
    return read_text(folder / "c.docx")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_in_any_encoding(tmp_path, encoding):
    (tmp_path / "c.md").write_text("\n# Café \n\n§\xa01 “Fees” are €5.", encoding, newline="\r\n")
    assert read_text(tmp_path / "c.md") == "# Café\n\n§ 1 “Fees” are €5.\n"


def test_a_docx_keeps_headings_lists_and_tables_in_order(tmp_path):
    document = docx.Document()
    document.add_heading("Fees", 2)
    document.add_paragraph("Pay.", "List Number")
    table = document.add_table(2, 2)
    for index, text in enumerate(["Item", "Price", "a|b", "5"]):
        table.cell(*divmod(index, 2)).text = text
    document.add_paragraph("On time.", "List Number")
    document.add_paragraph("Net.", "List Bullet")
    expected = "## Fees\n\n1. Pay.\n\n| Item | Price |\n| --- | --- |\n| a\\|b | 5 |\n\n2. On time.\n\n- Net.\n"
    assert text_of(document, tmp_path) == expected


def test_clause_numbers_nest_and_restart(tmp_path):
    document = docx.Document()
    shapes = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (kind, text) in enumerate(shapes)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    for xml in (
        f'<w:abstractNum {W} w:abstractNumId="90">{levels}</w:abstractNum>',
        f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
        f'<w:num {W} w:numId="91"><w:abstractNumId w:val="90"/>{restart}</w:num>',
    ):
        document.part.numbering_part.element.append(parse_xml(xml))
    for number, depth in [*((90, depth) for depth in (0, 1, 2, 2, 3, 3, 1, 0, 1)), (91, 0), (91, 0)]:
        xml = f'<w:numPr {W}><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>'
        document.add_paragraph("x")._p.get_or_add_pPr().append(parse_xml(xml))
    assert text_of(document, tmp_path).replace(" x\n\n", " ") == "1. 1.1 (a) (b) (i) (ii) 1.2 2. 2.1 1. 2. x\n"


def test_tracked_changes_read_as_accepted(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("Liability is ")._p
    paragraph.append(parse_xml(f"<w:del {W}><w:r><w:delText>capped</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {W}><w:r><w:t>unlimited</w:t></w:r></w:ins>"))
    assert text_of(document, tmp_path) == "Liability is unlimited\n"


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_reads_in_order_and_marks_a_scanned_page(tmp_path, password):
    path = pdf(tmp_path, words("One"), PICTURE, words("Three"), password=password)
    assert read_text(path) == "One\n\n[Page 2 is a picture with no text.]\n\nThree\n"


def test_a_scan_and_an_encrypted_pdf_are_said_to_be_so(tmp_path):
    with pytest.raises(InvalidInput, match="probably a scan"):
        read_text(pdf(tmp_path, PICTURE))
    with pytest.raises(InvalidInput, match="encrypted"):
        read_text(pdf(tmp_path, words("One"), password="secret"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.pdf", b"%PDF-1.7 cut short", "damaged"),
        ("c.pdf", b"<html>Not found</html>", "holds text"),
        ("c.doc", b"{\\rtf1 x}", "Rich Text"),
        ("c.txt", b" \n", "no text"),
        ("c.txt", b"some text\x00\x01", "binary"),
    ],
)
def test_a_file_that_is_no_document_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInput, match=message):
        read_text(tmp_path / name)


def test_a_raised_footnote_mark_is_not_joined_to_the_number_before_it(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("Capped at 5000")
    for digit in "12":
        paragraph.add_run(digit).font.superscript = True
    assert text_of(document, tmp_path) == "Capped at 5000^12\n"
    raised = words("Capped at 5000") + b" BT /F 7 Tf 103 105 Td (12) Tj ET"
    assert read_text(pdf(tmp_path, raised)) == "Capped at 5000^12\n"


def test_what_was_typed_into_a_pdf_form_is_read(tmp_path):
    writer = PdfWriter(clone_from=pdf(tmp_path, words("Fee:")))
    field = dictionary(FT=NameObject("/Tx"), T=TextStringObject("Fee"), V=TextStringObject("48,000"))
    writer.add_annotation(0, dictionary(Subtype=NameObject("/Widget"), Parent=field))
    writer.add_annotation(0, dictionary(Subtype=NameObject("/Widget"), T=TextStringObject("Left empty")))
    writer.write(tmp_path / "form.pdf")
    assert read_text(tmp_path / "form.pdf") == "Fee:\n\n[Form field Fee: 48,000]\n"
