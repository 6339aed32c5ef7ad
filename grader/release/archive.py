"""Zips that are the same, byte for byte, whenever their content is."""

import io
import stat
import zipfile


def zipped(files: dict[str, bytes]) -> bytes:
    """Scripts are made executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts
            member.external_attr = (stat.S_IFREG | (0o755 if content.startswith(b"#!") else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, 9)
    return buffer.getvalue()
