#!/usr/bin/python3
"""Checks that the vectors fit their schema, cover every requirement, and have not changed."""

import hashlib
import json
import re
import sys
from pathlib import Path

import jsonschema

root = Path(__file__).resolve().parents[2]
folder = root / "vectors"
schema = json.loads((folder / "schema.json").read_text())
files = sorted(set(folder.glob("*.json")) - {folder / "schema.json"})

covered: set[str] = set()
for file in files:
    content = json.loads(file.read_text())
    jsonschema.validate(content, schema)
    covered.update(name for vector in content["vectors"] for name in vector["covers"])

spec = "".join(page.read_text() for page in (root / "docs/spec").glob("*.md"))
required = set(re.findall(r"^\*\*([A-Z]+(?:-[A-Z0-9]+)+)\*\*", spec, re.MULTILINE))
sums = {f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in files}
listed = set((folder / "SHA256SUMS").read_text().splitlines())

faults = [f"{name} has no vector" for name in sorted(required - covered)]
faults += [f"{name} is not in the specification" for name in sorted(covered - required)]
faults += [f"changed, new or missing: {line}" for line in sorted(sums ^ listed)]
print("\n".join(faults) or f"{len(required)} requirements are covered")
sys.exit(bool(faults))
