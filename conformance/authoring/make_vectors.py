#!/usr/bin/python3
"""Writes the cases that the golden vectors lack into a new file: make_vectors.py FILE

It needs python3-protobuf and a release build. Committed vectors never change, so the file goes
into vectors/, and its checksum into vectors/SHA256SUMS.
"""

import json
import sys
from pathlib import Path

import datagrams
import rejections
import sessions
import values
from book import ROOT, Book

LEVELS = {"value": values, "datagram": datagrams, "session": sessions, "reject": rejections}

book = Book()
for book.level, module in LEVELS.items():
    module.write(book)
listed = (ROOT / "vectors/SHA256SUMS").read_text().split()[1::2]
files = [json.loads((ROOT / "vectors" / name).read_text()) for name in listed]
book.write(Path(sys.argv[1]), {vector["name"] for file in files for vector in file["vectors"]})
