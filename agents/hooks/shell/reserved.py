"""The commands of loopdeck that are the operator's alone."""

_RESERVED = {
    "accept": "accepts alerts about weakened checks",
    "resume": "lifts a stop, a pause or a handoff",
    "pause": "holds the agent",
    "say": "speaks as the operator",
    "name": "makes the loop's goal public",
    "restore": "replaces the loop with an earlier state",
    "install": "changes the hooks that supervise you",
    "uninstall": "removes the hooks that supervise you",
    "run": "starts and drives an agent",
}
_WITH_VALUE = ("-C", "--theme", "--force")


def why_reserved(program: str, arguments: list[str]) -> str:
    """Why an agent may not run this, or "" if it may."""
    if program == "loopdeck-hook":
        return "loopdeck-hook records what the agent does, so only the agent's hooks may call it."
    verb, options = "", set()
    words = iter(arguments)
    for word in words:
        if word == "--":
            verb = verb or next(words, "")
            break
        if word.startswith("-"):
            options.add(word.partition("=")[0])
            if word in _WITH_VALUE:
                next(words, None)
        else:
            verb = verb or word
    if options & {"-h", "--help"}:
        return ""
    if verb in ("advance", "phase") and "--force" in options:
        return _sentence(f"{verb} --force", "enters Done without proof")
    return _sentence(verb, _RESERVED[verb]) if verb in _RESERVED else ""


def _sentence(command: str, does: str) -> str:
    return f"`loopdeck {command}` {does}, so only the operator may run it."
