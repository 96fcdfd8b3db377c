"""The scheduler's end of a worker process."""

import json
import os
import queue
import subprocess
import threading
from contextlib import suppress
from typing import Any

from tunescape.generate.engines import Engine
from tunescape.generate.local.devices import Device

Inbox = queue.SimpleQueue[tuple["Worker", dict[str, Any]]]


class Worker:
    """Its replies arrive in `inbox`, and after the last of them one that holds `exit_code`.

    It is a plain subprocess, because multiprocessing would run the user's script again.
    """

    def __init__(self, engine: Engine, device: Device, inbox: Inbox) -> None:
        self.engine, self.device, self.inbox = engine, device, inbox
        self._n_unwanted = 0  # replies
        command, own = engine.worker(device.cores)
        environment = os.environ | own | device.environment
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
        )
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def warm_up(self, shape: dict[str, Any]) -> None:
        """Have it import its libraries now. Any trouble will show again with its first batch."""
        self._n_unwanted += 1
        self.send({"shape": shape})

    def send(self, request: dict[str, Any]) -> None:
        with suppress(BrokenPipeError):  # its death is on the way to the inbox
            print(json.dumps(request), file=self._process.stdin, flush=True)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            assert self._process.stdin
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies:
            for line in replies:
                if self._n_unwanted:
                    self._n_unwanted -= 1
                    continue
                with suppress(json.JSONDecodeError):  # cut short by its death
                    self.inbox.put((self, json.loads(line)))
        code = self._process.wait()
        death = {"error": f"a worker ended with exit code {code}", "exit_code": code}
        self.inbox.put((self, death))
