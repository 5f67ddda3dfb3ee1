"""`opwright ui` in a process of its own, as a user starts it."""

import html
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from tests.helpers import ROOT


class Server:
    def __init__(self, folder: Path, *flags: str, browser: bool = False) -> None:
        line = [sys.executable, "-m", "opwright", "ui", str(folder), "--port", "0", *flags]
        self._process = subprocess.Popen(
            line if browser else [*line, "--no-browser"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
        )
        self.pid = self._process.pid
        self.address = self._process.stdout.readline().strip()
        assert self.address, self._process.stderr.read()
        parts = urlsplit(self.address)
        self.origin, self.token = f"http://{parts.netloc}", parts.query.removeprefix("token=")
        # like the page itself, once it has been opened
        self.http = httpx.Client(
            base_url=self.origin, headers={"Origin": self.origin}, timeout=60, trust_env=False
        )
        self.http.get(self.address).raise_for_status()

    def post(self, path, **form):
        return self.http.post(path, json=form)

    def at_rest(self, file, **query):
        """An operator's page, once nothing runs."""
        deadline, query = time.monotonic() + 120, {"file": file, **query}
        while True:
            page = self.http.get("/operator", params=query).text
            shown = re.search(r'data-version="([^"]+)"', page)
            # as the page does, since making it takes time from the work
            while not shown or self.http.get("/operator/version", params=query).text == shown[1]:
                if "spinner" not in page:
                    return page
                assert time.monotonic() < deadline, page
                time.sleep(0.05)
            assert time.monotonic() < deadline, page

    def draft_of(self, file):
        """What the page's forms call the draft on show."""
        return re.search(r'name="draft" value="(\w+)"', self.at_rest(file))[1]

    def stop(self) -> str:
        """As Ctrl-C does. Gives all that it printed after its address."""
        if self._process.poll() is None:
            self.http.close()
            self._process.send_signal(signal.SIGINT)
            self.printed = "".join(self._process.communicate(timeout=30))
        return self.printed


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def notes_of(path):
    return json.loads(path.with_suffix(".opwright.json").read_text())


def saved(server, path, code, data, /, **notes):
    """Opens this operator, and gives the fields that each of its forms has."""
    path.write_text(code)
    path.with_suffix(".opwright.json").write_text(json.dumps(notes))
    server.post("/open", file=path.name, data=data).raise_for_status()
    return {"file": path.name, "draft": server.draft_of(path.name)}
