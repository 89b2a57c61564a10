"""What a shell command would do, as far as its text tells."""

from loopdeck.core.live.plain import Plain


class Effect(Plain):
    writes: tuple[str, ...] = ()  # absolute paths; the folder it runs in if the file is unknown
    verifies: bool = False  # it runs a gate's command or a known checker
    conclusive: bool = False  # and its exit status is that verifier's
    writes_after: bool = False  # it writes after the verifier has run
    reads_only: bool = False  # it certainly changes no file
    uses_loopdeck: bool = False
    forbidden: str = ""  # why only the operator may run it
