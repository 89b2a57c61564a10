"""What a shell command would do, read from its text. It guards against carelessness, not malice.

This file follows the shell's grammar, and `commands` each simple command. What only some commands
need is imported when one of them comes up, since every module adds to every tool call.
"""

from loopdeck.agents.hooks.effects import Effect
from loopdeck.agents.hooks.shell.commands import Shell
from loopdeck.core.verify.tokens import Kind, Token, tokenize

_CLOSERS = {"{": "}", "if": "fi", "case": "esac"} | dict.fromkeys(("for", "while", "until"), "done")
_FILLERS = ("then", "elif", "else", "do")


def classify(command: str, cwd: str, root: str, gates: tuple[str, ...]) -> Effect:
    """`gates` are the project's gate commands. Never raises: what is unreadable is just unknown."""
    shell = Shell(cwd, root, gates, _run_script)
    try:
        decisive = _run_script(shell, command)
    except Exception:  # an open quote or endless nesting; what was seen before it still holds
        decisive, shell.reads_only = 0, False
    return Effect(
        writes=tuple(shell.writes),
        verifies=shell.verifiers > 0,
        conclusive=0 < shell.verifiers == decisive,
        writes_after=shell.writes_after,
        reads_only=shell.reads_only,
        uses_loopdeck=shell.uses_loopdeck,
        forbidden=shell.forbidden,
    )


def _run_script(shell: Shell, script: str) -> int:
    return _Parser(shell, tokenize(script, bash=True)).statements("")


class _Parser:
    """Walks a script as if every branch were taken.

    Each step gives the number of its decisive verifiers: those that have passed if it succeeds.
    """

    def __init__(self, shell: Shell, tokens: list[Token]) -> None:
        self.shell = shell
        self.tokens = tokens[::-1]  # the next one is last

    def _take(self, kind: str, *texts: str) -> str:
        if self.tokens and self.tokens[-1].kind is kind and self.tokens[-1].text in texts:
            return self.tokens.pop().text
        return ""

    def _skip_newlines(self) -> None:
        while self._take(Kind.CONTROL, "\n"):
            pass

    def statements(self, closer: str) -> int:
        sure = last = 0
        while self.tokens and not self._take(Kind.CONTROL if closer == ")" else Kind.WORD, closer):
            if self._take(Kind.CONTROL, ";", "\n", "&", ")") or self._take(Kind.WORD, *_FILLERS):
                continue
            if closer == "esac" and self._skip_pattern():
                continue
            earlier, final = self._chain()
            if self._take(Kind.CONTROL, "&"):
                last = 0
            elif self.shell.exits_on_error:  # which heeds only a chain's last link
                sure, last = sure + final, earlier
            else:
                last = earlier + final
        return sure + last

    def _skip_pattern(self) -> bool:
        """Takes the `a | b)` that opens a branch of a `case`."""
        at = len(self.tokens) - 2
        while at >= 2 and self.tokens[at].is_control("|"):
            at -= 2
        if is_pattern := at >= 0 and self.tokens[at].is_control(")"):
            del self.tokens[at:]
        return is_pattern

    def _chain(self) -> tuple[int, int]:
        """The decisive verifiers before the last link of an `&&` and `||` chain, and in it."""
        earlier, final = 0, self._pipeline()
        while operator := self._take(Kind.CONTROL, "&&", "||"):
            self._skip_newlines()
            link = self._pipeline()
            earlier, final = (earlier + final, link) if operator == "&&" else (0, 0)
        return earlier, final

    def _pipeline(self) -> int:
        shell = self.shell
        negated = self._take(Kind.WORD, "!")
        folder, shell.piped = shell.folder, ""
        decisive = self._command()
        while self._take(Kind.CONTROL, "|", "|&"):
            self._skip_newlines()
            shell.folder = folder
            decisive = self._command(piped=True) + decisive * shell.pipefail
            shell.folder = folder
        return 0 if negated else decisive

    def _command(self, *, piped: bool = False) -> int:
        if not piped:  # the `tee` of `pytest | tee log` runs beside the verifier, not after it
            self.shell.has_verified = self.shell.verifiers > 0
        has_verified = self.shell.has_verified
        if self._take(Kind.WORD, "function") and self.tokens:
            self.tokens.pop()
        if self._take(Kind.CONTROL, "("):
            decisive = self._parentheses()
        elif opener := self._take(Kind.WORD, *_CLOSERS):
            if opener in ("for", "case"):
                self._header(opener)
            decisive = self.statements(_CLOSERS[opener]) * (opener == "{")
        elif self._take(Kind.WORD, "[["):
            while self.tokens and not self._take(Kind.WORD, "]]"):  # its `>` only compares
                self._word()
            decisive = 0
        else:
            words, stdin = self._words()
            return self.shell.run(words, stdin)
        self.shell.has_verified = has_verified  # a group's output is opened before it runs
        self._words(only_redirections=True)
        return decisive

    def _parentheses(self) -> int:
        if self._is_arithmetic():
            self._skip_parentheses()
            return 0
        return self._subshell(")")

    def _is_arithmetic(self) -> bool:
        """Whether the `(` just taken opens `((i > 0))`, rather than `((cd a && make) | tail)`."""
        if not (self.tokens and self.tokens[-1].is_control("(")):
            return False
        ahead = self.tokens[:-40:-1]
        closing = [token.is_control(")") for token in ahead]
        return True in closing[:-1] and closing[closing.index(True) + 1]

    def _skip_parentheses(self) -> None:
        depth = 1
        while self.tokens and depth:
            token = self._word()
            depth += token.is_control("(") - token.is_control(")")

    def _subshell(self, closer: str) -> int:
        outer = self.shell.save()
        decisive = self.statements(closer)
        self.shell.restore(outer)
        return decisive

    def _header(self, opener: str) -> None:
        """Takes `NAME in WORDS` after `for`, or `WORD in` after `case`."""
        if opener == "case":
            while self.tokens and self._word().text != "in":
                pass
        elif words := self._words()[0]:
            self.shell.loop(words[0], words[2:])

    def _word(self) -> Token:
        token = self.tokens.pop()
        for tokens in token.substitutions:
            _Parser(self.shell, tokens)._subshell("")
        return token

    def _words(self, *, only_redirections: bool = False) -> tuple[list[str], str]:
        """The words of a simple command, and the text that it is given to read."""
        words: list[str] = []
        stdin = ""
        while self.tokens:
            kind = self.tokens[-1].kind
            if kind is Kind.REDIRECT:
                stdin = self._redirection(words) or stdin
            elif kind is Kind.WORD and not only_redirections:
                words.append(self._word().text)
            elif words and words[-1].endswith("=") and self._take(Kind.CONTROL, "("):
                self._skip_parentheses()  # an array
                words[-1] += "$()"
            else:
                break
        return words, stdin

    def _redirection(self, words: list[str]) -> str:
        operator = self.tokens.pop().operator
        if self._take(Kind.CONTROL, "("):  # `<(…)` or `>(…)`
            self._subshell(")")
            words.append("/dev/fd/63")
        elif self.tokens and self.tokens[-1].kind is Kind.WORD:
            target = self._word()
            if operator == "<<<":
                return target.text
            if operator.startswith("<<"):
                is_quoted = target.end - target.start > len(target.text)
                if not is_quoted and ("$(" in target.body or "`" in target.body):
                    self.shell.reads_only = False
                return target.body
            is_copy = operator == ">&" and (target.text.isdigit() or target.text == "-")
            if ">" in operator and not is_copy:
                self.shell.write(target.text)
        return ""
