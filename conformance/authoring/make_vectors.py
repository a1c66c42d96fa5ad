#!/usr/bin/python3
"""Writes the golden vectors anew into a folder: make_vectors.py FOLDER

It needs python3-protobuf and a release build. Committed vectors never change, so a new case goes
into a new file of vectors/, and its checksum into vectors/SHA256SUMS.
"""

import sys
from pathlib import Path

import datagrams
import rejections
import sessions
import values
from book import Book

LEVELS = {"value": values, "datagram": datagrams, "session": sessions, "reject": rejections}

for level, module in LEVELS.items():
    book = Book(level)
    module.write(book)
    book.write(Path(sys.argv[1]) / f"{level}.json")
