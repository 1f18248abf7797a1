"""The exported page in a real Chromium, driven over its debugging pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from ontoshell.model.values import Node, Relationship
from ontoshell.output.formats import render_rows
from tests.support.servers import wait_until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1200,800"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
HOSTILE = "</script><script>hit=1</script><img src=x onerror='hit=1'><!-- @DATA@ &amp; \"한글"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


class Page:
    def __init__(self, process):
        self.events = []
        self._process, self._session, self._calls = process, {}, 0
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while True:
            reply = json.loads(b"".join(iter(lambda: self._process.stdout.read(1).strip(b"\0"), b"")))
            if reply.get("id") == self._calls:
                return reply["result"]
            self.events.append(reply)

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(each => each.textContent)")

    def middle_of(self, selector):
        box = self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end):
        for kind, (x, y) in [("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)]:
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def click(self, selector):
        self.drag(*[self.middle_of(selector)] * 2)


@contextmanager
def opened(file):
    command = [CHROMIUM, *FLAGS, "--remote-debugging-pipe", f"--user-data-dir={file.parent / 'profile'}"]
    piped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *command]
    with subprocess.Popen(piped, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            page = Page(process)
            for domain in ("Network", "Runtime", "Log"):
                page.call(f"{domain}.enable")
            page.call("Page.navigate", url=file.as_uri())
            wait_until(lambda: page.value("document.querySelector('#scene')?.hasAttribute('transform')"))
            yield page
        finally:
            process.terminate()


def test_hostile_text_stays_text_nothing_is_fetched_and_the_page_answers_the_mouse(tmp_path):
    odd = Node(1, (HOSTILE,), {"name": HOSTILE[:25], HOSTILE: HOSTILE, "big": 2**62 + 1})
    team = Node(2, ("Team",), {"title": "Core"})
    rows = [[odd, Relationship(1, HOSTILE, 1, 2, {}), team, Relationship(2, "SELF", 2, 2, {})]]
    (file := tmp_path / "graph.html").write_text(render_rows("html", ["a", "r", "b", "s"], rows))
    with opened(file) as page:
        assert page.texts(".node") == [HOSTILE[:25], "Core"]
        assert page.texts(".edge") == [HOSTILE, "SELF"]
        page.click(".node")
        assert page.texts("aside p") == [f":{HOSTILE}"]
        assert page.texts("aside th, aside td")[2:] == [HOSTILE, HOSTILE, "big", str(2**62 + 1)]

        page.drag((5, 400), (5, 400))
        x, y = page.middle_of(".node")
        page.drag((x, y), (x + 40, y + 30))
        page.drag((5, 400), (25, 400))
        assert page.middle_of(".node") == pytest.approx((x + 60, y + 30), abs=1)

        page.click("#search")
        page.call("Input.insertText", text="core")
        assert page.texts(".node:not(.faded)") == ["Core"]
        page.click("#legend button")
        assert page.texts(".node:not(.hidden), .edge:not(.hidden)") == ["SELF", "Core"]

        assert page.value("[typeof hit, document.images.length, document.scripts.length]") == [
            "undefined",
            0,
            2,
        ]
        sent = [
            e["params"]["request"]["url"] for e in page.events if e["method"] == "Network.requestWillBeSent"
        ]
        assert sent == [file.as_uri()]
        assert not [e for e in page.events if e["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")]
