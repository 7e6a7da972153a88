"""What DOCX and XLSX share: both are ZIP archives of XML."""

import io
import zipfile

from bothways.sources.problems import UnusableError, check_size

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # how Office wraps what it encrypts, and its formats before 2007
MOST_RATIO, SMALL = 200, 20_000_000  # real XML packs up to some 50 times; a small part is harmless at any ratio


def checked_archive(data: bytes, most_xml_bytes: int) -> io.BytesIO:
    """Refuse an archive that would unpack to too much. zipfile never unpacks more than a member's stated size."""
    if data.startswith(COMPOUND_FILE):
        raise UnusableError("encrypted, or in an old Office format. Save it again without a password")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise UnusableError("encrypted: it needs a password")
    check_size(
        "it unpacks to", sum(member.file_size for member in members), max(SMALL, MOST_RATIO * len(data)), "bytes"
    )
    xml = sum(member.file_size for member in members if "/media/" not in member.filename)
    check_size("without its pictures it unpacks to", xml, most_xml_bytes, "bytes")
    return io.BytesIO(data)
