"""Where a channel lives, and what goes wrong there."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from channel_reader import Files

from .history import History, Run


@dataclass
class Place(ABC):
    folder: Path  # in which the commands run
    random: Random
    history: History
    look: Callable[[], None]  # checks the channel as it is now

    @property
    @abstractmethod
    def channel(self) -> str:
        """Its name on a command line."""

    @abstractmethod
    def files(self) -> Files:
        """The channel as it was at one moment during this call."""

    @abstractmethod
    def put(self, path: str, content: bytes) -> None:
        """Writes a file as another tool would."""

    @abstractmethod
    def variables(self, run: Run) -> dict[str, str]:
        """What to add to the environment of a process that is about to start."""

    def disturb(self, run: Run) -> None:
        """Is called once the process has started."""

    def close(self) -> None:
        """Is called when no process and no request is left."""
