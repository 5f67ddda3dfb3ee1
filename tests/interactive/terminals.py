"""A person at a real pseudo-terminal, with the command in this process or in one of its own."""

import codecs
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import sys
import termios
import threading
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from io import StringIO
from unittest.mock import patch

from opwright.cli.main import main

# bracketed paste is switched on as each prompt starts
_PROMPT = "\x1b[?2004h"
_OUR_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
# tests started in the background inherit an ignored SIGINT, and under nohup a SIGHUP
_ADOPT_TERMINAL = (
    "import fcntl, runpy, signal, termios; fcntl.ioctl(0, termios.TIOCSCTTY); "
    "signal.signal(signal.SIGINT, signal.default_int_handler); "
    "signal.signal(signal.SIGHUP, signal.SIG_DFL); "
)


class Person:
    def __init__(self):
        self._master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        self.raw, self._seen, self._prompts, self._open = "", 0, 0, True
        self._news = threading.Condition()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        decoder = codecs.getincrementaldecoder("utf-8")()
        with suppress(OSError):
            while data := os.read(self._master, 1 << 16):
                with self._news:
                    self.raw += decoder.decode(data)
                    self._news.notify_all()
        with self._news:
            self._open = False
            self._news.notify_all()

    def look(self):
        """What has been shown since the last look, up to the next prompt or the end."""
        with self._news:
            prompted = lambda: self.raw.count(_PROMPT) > self._prompts  # noqa: E731
            # the cursor is shown again once the question stands
            ready = lambda: prompted() and "\x1b[?25h" in self.raw.rpartition(_PROMPT)[2]  # noqa: E731
            assert self._news.wait_for(lambda: ready() or not self._open, 90), self.raw[-3000:]
            shown, self._seen = self.raw[self._seen :], len(self.raw)
        return " ".join(_OUR_ESCAPES.sub("", shown).split())

    def press(self, keys):
        self._prompts = self.raw.count(_PROMPT)
        os.write(self._master, keys.encode())

    def type(self, line):
        """Clears what the prompt offered, types a line, and gives what came of it."""
        assert self._open, self.raw[-3000:]
        self.press(f"\x15{line}\r")
        return self.look()

    def sees_own_typing(self):
        """A prompt switches the terminal's echo off, and must switch it on again."""
        return bool(termios.tcgetattr(self._master)[3] & termios.ECHO)

    def hang_up(self):
        with suppress(OSError):
            os.write(self._master, b"\x15\x04" * 3)


@contextmanager
def in_this_process(*arguments, as_json=True):
    """It saves importing litellm. Ctrl-C needs a process of its own."""
    person, out, status = Person(), StringIO(), Future()
    stdin, stderr = open(os.dup(person.slave)), open(person.slave, "w")  # noqa: SIM115, PTH123

    def run():
        try:
            with stdin, stderr:
                result = main([*map(str, arguments), *(["--json"] if as_json else [])])
            status.set_result(result)
        except BaseException as error:
            status.set_exception(error)

    def printed():
        return json.loads(out.getvalue() or "null") if as_json else out.getvalue()

    person.end = lambda: (status.result(60), printed())
    with patch.multiple(sys, stdin=stdin, stderr=stderr, stdout=out):
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        try:
            yield person
        finally:
            if not status.done():
                person.hang_up()
            thread.join(30)


def start_at(terminal, *arguments):
    start = _ADOPT_TERMINAL + "runpy.run_module('opwright', run_name='__main__')"
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    line = [sys.executable, "-c", start, *map(str, arguments)]
    return subprocess.Popen(line, start_new_session=True, **streams)


@contextmanager
def in_its_own_process(*arguments):
    person = Person()
    with start_at(person.slave, *arguments) as process:
        os.close(person.slave)
        person.end, person.kill = lambda: process.wait(60), process.terminate
        try:
            yield person
        finally:
            process.kill()
