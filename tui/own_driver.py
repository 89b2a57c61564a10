"""What a dashboard may do to the driver that it was opened with."""

from typing import Protocol


class OwnDriver(Protocol):
    """The methods block, so they are called off the UI thread."""

    @property
    def running(self) -> bool: ...

    def end(self) -> None:
        """End the driver and its agents."""

    def detach(self) -> None:
        """Let the driver outlive the dashboard."""

    def restart(self) -> None:
        """Start a driver that has ended again. May raise `LoopError`."""
