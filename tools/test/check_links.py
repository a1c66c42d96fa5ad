#!/usr/bin/env python3
"""check_links.py FOLDER exits 1 if a page beneath it links to a file that is not there."""

import re
import sys
from pathlib import Path

links = [
    (page, target)
    for page in Path(sys.argv[1]).rglob("*.md")
    for target in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text())
]
broken = [f"{page}: {target}" for page, target in links if not (page.parent / target).exists()]
sys.exit("\n".join(broken) if broken else None if links else "there are no links")
