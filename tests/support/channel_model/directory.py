"""A channel in a directory, whose writers are killed and stopped."""

import os
import signal
import time

from channel_reader import Files, snapshot

from .history import Run
from .place import Place


class Directory(Place):
    @property
    def channel(self) -> str:
        return "./channel"

    def files(self) -> Files:
        return snapshot(self.folder / "channel")

    def put(self, path: str, content: bytes) -> None:
        file = self.folder / "channel" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def variables(self, run: Run) -> dict[str, str]:
        """A kill by the clock seldom falls between two writes, so write_fault.c aims some there."""
        if run.calm or self.random.random() > 0.3:
            return {}
        return {"LD_PRELOAD": os.environ["WRITE_FAULT_LIBRARY"], "WRITE_FAULT": "kill",
                "WRITE_FAULT_AT": str(self.random.randint(1, 24)), "WRITE_FAULT_MARK": "struck",
                "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

    def usual_seconds(self) -> float:
        """Faults keep pace with the program, whatever its build and the machine's load."""
        times = sorted(run.ended - run.began for run in self.history.all_runs() if run.status == 0)
        return times[len(times) // 4] if times else 0.05

    def disturb(self, run: Run) -> None:
        if run.calm or not run.process or self.random.random() > 0.4:
            return
        time.sleep(self.random.uniform(0, self.usual_seconds()))
        if run.process.poll() is not None:
            return
        if self.random.random() < 0.25:
            self.history.count("faults", "kill by the clock")
            run.kill()
            return
        self.history.count("faults", "stop")
        self.history.log(run, "is stopped")
        run.process.send_signal(signal.SIGSTOP)
        self.look()
        # If it holds the lock, no other command can end.
        self.history.wait_for_commands(self.random.randint(1, 3), min(2 * self.usual_seconds(), 0.5))
        self.history.log(run, "goes on")
        run.process.send_signal(signal.SIGCONT)
