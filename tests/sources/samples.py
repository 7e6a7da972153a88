"""Files made by the libraries that people make them with."""

import io
import json

import docx
import openpyxl
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from bothways import Index


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def synced(folder, files, **options):
    index = Index(encoder=None)
    return index, index.sync(write(folder, files), **options)


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def pdf(*pages, bookmarks=None, **options):
    """A page is its text, or None for a picture."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, **options)
    for number, page in enumerate(pages, 1):
        if page is None:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 500, 700)
        else:
            lines = canvas.beginText(72, 750)
            lines.textLines(page)
            canvas.drawText(lines)
        if number in (bookmarks or {}):
            canvas.bookmarkPage(str(number))
            canvas.addOutlineEntry(bookmarks[number], str(number))
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def word(fill):
    document, buffer = docx.Document(), io.BytesIO()
    fill(document)
    document.save(buffer)
    return buffer.getvalue()


def workbook(adjust=None, **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if adjust:
        adjust(book)
    book.save(buffer)
    return buffer.getvalue()
