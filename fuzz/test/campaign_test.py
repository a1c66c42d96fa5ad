#!/usr/bin/env python3
"""Runs the campaign script as a studio would: campaign_test.py FUZZER TIGHTWIRE PLAN CAPTURE"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

FUZZER, TIGHTWIRE, PLAN, CAPTURE = (Path(each).resolve() for each in sys.argv[1:5])

# Stands in for a fuzzer that finds something, and leaves all else to the real one.
FAILING = f"""#!/bin/bash
case "$*" in
  *--warm*) echo secret >crash0 && echo "ERROR: broken promise: secret" && exit 1 ;;
  *) exec "{FUZZER}" "$@" ;;
esac
"""


class CampaignTest(unittest.TestCase):
    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="my game (copy)")))
        self.folder, self.fuzzer = self.top / "out", self.top / "fuzzer"
        shutil.copy(FUZZER, self.fuzzer)
        shutil.copy(PLAN, self.top / "a game.plan")
        (self.top / "tmp").mkdir()

    def start(self, *arguments):
        command = [Path(__file__).resolve().parents[1] / "campaign", "--fuzzer", "fuzzer"]
        command += ["--tightwire", TIGHTWIRE, "--folder", "out", "--seconds", "1", *arguments]
        return subprocess.Popen(
            command,
            cwd=self.top,
            env=os.environ | {"TMPDIR": str(self.top / "tmp")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def finish(self, child, status):
        output = child.communicate(timeout=120)[0]
        self.assertEqual(child.returncode, status, output)
        self.assertEqual(os.listdir(self.top / "tmp"), [])
        return output

    def corpus(self):
        return list(self.folder.glob("corpus/*/*"))

    def test_a_corpus_is_kept_under_any_path(self):
        self.finish(self.start("--plan", "a game.plan", "hostile"), 0)
        self.assertGreater(len(self.corpus()), 10)

    def test_a_finding_is_saved_with_its_command(self):
        self.fuzzer.write_text(FAILING)
        output = self.finish(self.start("entropy"), 1)
        (finding,) = self.folder.glob("findings/entropy/*")
        self.assertRegex(output, f"secret\n+Repeat it with: .*{finding.name}")
        self.assertEqual(
            ElementTree.parse(self.folder / "junit.xml").getroot().get("failures"), "1"
        )

    def test_a_capture_reaches_neither_the_corpus_nor_the_reports(self):
        self.fuzzer.write_text(FAILING)
        output = self.finish(self.start("--plan", "a game.plan", "--capture", CAPTURE, "bytes"), 1)
        self.assertNotIn("secret", output + (self.folder / "junit.xml").read_text())
        self.assertEqual(self.corpus(), [])

    def test_a_signal_ends_it_and_keeps_what_it_learned(self):
        child = self.start("--seconds", "100", "entropy")
        deadline = time.monotonic() + 60
        while not list(self.top.glob("tmp/*/entropy/fresh/*")) and time.monotonic() < deadline:
            time.sleep(0.1)
        child.send_signal(signal.SIGTERM)
        self.assertIn("interrupted", self.finish(child, 128 + signal.SIGTERM))
        self.assertNotEqual(self.corpus(), [])

    def test_a_replay_that_runs_nothing_is_bad_usage(self):
        for adapter, target in (("", "codec"), ("./missing", "codec"), ("cat", "entropy")):
            self.finish(self.start("--replay", adapter, target), 2)

    def test_an_adapter_that_differs_leaves_its_vectors(self):
        self.assertIn("Repeat it with", self.finish(self.start("--replay", "cat", "codec"), 1))
        self.assertNotEqual(list(self.folder.glob("findings/codec/vectors/*.json")), [])


unittest.main(argv=sys.argv[:1])
