"""compress.py NAME OUTPUT TEMPLATE FILE... writes a header that holds the files' text in compressed sections."""

import re
import sys
import zlib
from pathlib import Path


def initializer(section: str) -> str:
    """One CompressedSection of support/compressed_text.hpp."""
    marker = re.match(r"//// (.*)", section)
    stream = zlib.compress(section.encode(), 9)
    literal = "".join(f"\\x{byte:02x}" for byte in stream)
    return f'{{"{marker[1] if marker else ""}", {{"{literal}", {len(stream)}}}}},\n'


name, output, template, *files = sys.argv[1:]
text = "".join(Path(file).read_text(encoding="utf-8") for file in files)
sections = "".join(initializer(section) for section in re.split(r"(?m)^(?=//// )", text) if section)
Path(output).write_text(Path(template).read_text().replace("@NAME@", name).replace("@SECTIONS@", sections))
