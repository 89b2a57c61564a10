"""Noticing that a work tree may have changed."""

import os
import sys
import threading
from collections.abc import Callable
from itertools import islice

from loopdeck.core.tree.content import Look
from loopdeck.core.tree.noise import Noise

_MOST_WATCHED = 8000  # folders; the shallowest are taken, and polling covers the rest


class TreeListener:
    """Watches the folders that hold content, and so not `node_modules` or a build's output."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self.complete = False  # whether every change will be heard of
        self._changed = changed
        self._folders: set[str] = set()
        self._unheld: set[str] = set()  # new folders, which may get content yet
        self._git: str | None = None
        self._indexed: object = None
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def follow(self, look: Look) -> None:
        """Listen to the tree as this look found it."""
        shape = (look.status and look.status.index, set(look.snapshot.files), set(self._unheld))
        if shape == self._indexed:
            return
        self._indexed, root = shape, look.tree.root
        self._git = self._git or (look.tree.git_directory() if look.status else None)
        folders = {root, *self._unheld, *filter(None, [self._git])}
        for folder in {path.rpartition("/")[0] for path in look.paths()}:
            while folder and (whole := f"{root}/{folder}") not in folders:
                folders.add(whole)
                folder = folder.rpartition("/")[0]
        if folders <= self._folders:
            return
        self.end()
        self._folders, self._stop = folders, threading.Event()
        self._thread = threading.Thread(target=self._listen, args=(root, self._stop), daemon=True)
        self._thread.start()

    def end(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(timeout=2)

    def _listen(self, root: str, stop: threading.Event) -> None:
        from watchfiles import Change, watch

        noise = Noise(root)

        def matters(change: Change, path: str) -> bool:
            if self._git and os.path.dirname(path) == self._git:
                return os.path.basename(path) in ("HEAD", "index")
            relative = path.removeprefix(root + "/")
            if relative in noise or f"{relative}/x" in noise:
                return False
            if change is Change.added and os.path.isdir(path) and len(self._unheld) < 200:
                self._folders = self._folders - {path}  # a watch ends with its folder
                self._unheld = self._unheld | {path}
                self._indexed = None
            return True

        # macOS follows a whole tree at no cost. Linux pays for each folder.
        recursive = sys.platform == "darwin"
        shallowest = sorted(self._folders, key=lambda folder: folder.count("/"))
        folders = [root] if recursive else filter(os.path.isdir, islice(shallowest, _MOST_WATCHED))
        self.complete = recursive or len(shallowest) <= _MOST_WATCHED
        try:
            heard = watch(
                *folders,
                watch_filter=matters,
                debounce=400,
                step=100,
                stop_event=stop,
                rust_timeout=500,
                yield_on_timeout=True,
                recursive=recursive,
                ignore_permission_denied=True,
            )
            # The first yield stands for whatever changed while the watches were being set.
            for turn, changes in enumerate(heard):
                if changes or not turn:
                    self._changed()
        except (OSError, RuntimeError, ValueError):
            self.complete = False
