#!/usr/bin/env python3
"""Opens the page of "tightwire analyze" in Chromium: report_in_browser.py TIGHTWIRE DEMO_FOLDER"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

HOSTILE_NAME = "<img src=x onerror=alert(1)><script>&amp;.pcap"

MEASURE = """
const all = selector => [...document.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const area = element => box(element).width * box(element).height;
return {
  text: document.body.innerText,
  active: all("script, img, iframe, link, object").length,
  shares: all(".map div").map(tile => [tile.title, area(tile) / area(all(".map")[0])]),
  curves: all("polyline").map(line => box(line).width / box(line.ownerSVGElement).width),
  bars: all(".errors figure").map(figure => [...figure.querySelectorAll("rect")].some(area)),
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
};
"""


def open_browser() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    for flag in ("headless", "disable-gpu", "disable-background-networking", "no-first-run"):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(str(shutil.which("chromedriver"))), options=options)


def main() -> None:
    tightwire, demo = sys.argv[1], Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        capture, page = Path(folder, HOSTILE_NAME), Path(folder, "report.html")
        shutil.copy(demo / "second.pcap", capture)
        command = [tightwire, "analyze", "--json", "--plan", str(demo / "arena.plan")]
        report = json.loads(subprocess.check_output([*command, "--html", page, capture]))
        shares = {field["name"]: field["share"] for field in report["fields"]}
        for width in (1200, 600):
            browser.set_window_size(width, 900)
            browser.get(page.as_uri())
            seen = browser.execute_script(MEASURE)
            assert HOSTILE_NAME in seen["text"] and seen["active"] == 0
            assert f"{report['wire_bytes']:.1f}" in seen["text"]
            for title, share in seen["shares"]:
                assert abs(share - shares[title.rsplit(" ", 1)[0]]) < 0.005, title
            assert sum(share for _, share in seen["shares"]) > 0.98
            assert len(seen["curves"]) == 2 and min(seen["curves"]) > 0.5
            assert len(seen["bars"]) == sum("bound" in field for field in report["fields"]) > 0
            assert all(seen["bars"]) and seen["overflow"] == 0
        assert browser.get_log("browser") == []
    print("browser: the report is drawn as its JSON says")


if __name__ == "__main__":
    main()
