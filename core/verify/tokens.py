"""The shell tokenizer. The hook loads it on every tool call, so it imports and compiles nothing."""


class Kind:
    WORD = "word"
    CONTROL = "control"  # && || | |& ; & ( ) and a newline
    REDIRECT = "redirect"  # > >> < 2>& &> and the like; the next word is its target


class Token:
    inner: tuple["Token", ...] = ()  # of the command substitutions that stand outside quotes
    substitutions: tuple[list["Token"], ...] = ()  # each of them, quoted or not
    body = ""  # of the here-document that this word delimits

    def __init__(self, kind: str, text: str, start: int, end: int) -> None:
        self.kind = kind
        self.text = text  # a word has lost its quotes and escapes; `$x` and `$(x)` stay as written
        self.start = start
        self.end = end

    def is_control(self, *texts: str) -> bool:
        return self.kind is Kind.CONTROL and self.text in texts

    @property
    def operator(self) -> str:
        """`>` for `2>`."""
        return self.text.lstrip(_DIGITS)


_DIGITS = "0123456789"
_REDIRECTS = ("<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">")
_CONTROLS = ("&&", "||", "|&", "|", ";", "&", "(", ")", "\n")
_WORD_ENDS = " \t\n;&|()<>"
_SPECIAL = "\\'\"`$"


class _Scanner:
    """`shlex` cannot do this job: it does not tell a quoted `;` from a bare one, nor know `$()`."""

    def __init__(self, source: str, at: int, end: int, bash: bool) -> None:
        self.source = source
        self.at = at
        self.end = end
        self.bash = bash

    def tokens(self, *, in_substitution: bool = False) -> list[Token]:
        tokens: list[Token] = []
        depth = line_start = 0
        while token := self._token():
            depth += token.is_control("(") - token.is_control(")")
            if in_substitution and depth < 0:
                return tokens
            tokens.append(token)
            if token.is_control("\n"):
                self._take_here_documents(tokens[line_start:])
                line_start = len(tokens)
        if in_substitution:
            raise unclosed("$(")
        return tokens

    def _sees(self, text: str | tuple[str, ...]) -> bool:
        return self.source.startswith(text, self.at, self.end)

    def _line_end(self, at: int) -> int:
        found = self.source.find("\n", at, self.end)
        return self.end if found < 0 else found

    def _token(self) -> Token | None:
        while self._sees((" ", "\t", "\\\n")):
            self.at += 2 if self.source[self.at] == "\\" else 1
        if self._sees("#"):
            self.at = self._line_end(self.at)
        start = self.at
        if start >= self.end:
            return None
        if kind := self._operator():
            return Token(kind, self.source[start : self.at], start, self.at)
        word = Token(Kind.WORD, "", start, start)
        found: list[tuple[list[Token], bool]] = []
        word.text = self._until(_WORD_ENDS, found, quoted=False)
        word.end = self.at
        if found:
            word.inner = tuple(one for tokens, quoted in found if not quoted for one in tokens)
            word.substitutions = tuple(tokens for tokens, _ in found)
        return word

    def _operator(self) -> str:
        """Takes an operator, if one comes next, and gives its kind."""
        start = self.at
        while self.at < self.end and self.source[self.at] in _DIGITS:
            self.at += 1
        if self._take(_REDIRECTS):
            return Kind.REDIRECT
        self.at = start
        if self._take(("&>>", "&>")):
            return Kind.REDIRECT
        return Kind.CONTROL if self._take(_CONTROLS) else ""

    def _take(self, texts: tuple[str, ...]) -> bool:
        if not self._sees(texts):
            return False
        self.at += len(next(filter(self._sees, texts)))
        return True

    def _until(self, stops: str, found: list[tuple[list[Token], bool]], *, quoted: bool) -> str:
        source, end, notable = self.source, self.end, stops + _SPECIAL
        parts = []
        while True:
            at = self.at
            while at < end and source[at] not in notable:
                at += 1
            parts.append(source[self.at : at])
            self.at = at
            if at >= end or source[at] in stops:
                return "".join(parts)
            parts.append(self._part(found, quoted=quoted))

    def _enclosed(
        self, opening: str, closing: str, found: list[tuple[list[Token], bool]], *, quoted: bool
    ) -> str:
        self.at += len(opening)
        text = self._until(closing, found, quoted=quoted)
        if self.at >= self.end:
            raise unclosed(opening)
        self.at += 1
        return text

    def _past_unescaped(self, opening: str) -> int:
        """Takes a quotation in which only a backslash is special, and gives its last index."""
        at = self.at + len(opening)
        while at < self.end and self.source[at] != opening[-1]:
            at += 2 if self.source[at] == "\\" else 1
        if at >= self.end:
            raise unclosed(opening)
        self.at = at + 1
        return at

    def _part(self, found: list[tuple[list[Token], bool]], *, quoted: bool) -> str:
        """One escape, quotation or expansion of a word."""
        start = self.at
        char, following = self.source[start], self.source[start + 1 : min(start + 2, self.end)]
        if char == "\\":
            if not following:
                raise _bad("The command ends in a backslash. Remove it.")
            self.at += 2
            if following == "\n":
                return ""
            return char + following if quoted and following not in '$`"\\' else following
        if char == "'" and not quoted:
            if (end := self.source.find("'", start + 1, self.end)) < 0:
                raise unclosed("'")
            self.at = end + 1
            return self.source[start + 1 : end]
        if char == '"':
            return self._enclosed('"', '"', found, quoted=True)
        if char + following == "$'" and self.bash and not quoted:
            return self.source[start + 2 : self._past_unescaped("$'")]
        if char == "`":
            end = self._past_unescaped("`")
            found.append((_Scanner(self.source, start + 1, end, self.bash).tokens(), quoted))
        elif char + following == "$(":
            self.at += 2
            is_arithmetic = self.bash and self._sees("(")
            tokens = self.tokens(in_substitution=True)
            if not is_arithmetic:
                found.append((tokens, quoted))
        elif char + following == "${":
            self._enclosed("${", "}", found, quoted=quoted)
        else:
            self.at += 2 if char + following == "$$" else 1
        return self.source[start : self.at]

    def _take_here_documents(self, line: list[Token]) -> None:
        for index, delimiter in enumerate(line[1:]):
            before = line[index]
            if before.kind is Kind.REDIRECT and before.operator in ("<<", "<<-"):
                indent = "\t" if before.text.endswith("-") else ""
                delimiter.body = self._here_document(delimiter.text, indent)

    def _here_document(self, delimiter: str, indent: str) -> str:
        source, start = self.source, self.at
        while self.at < self.end and (hit := source.find(delimiter, self.at, self.end)) >= 0:
            line_start = max(self.at, source.rfind("\n", self.at, hit) + 1)
            line_end = self._line_end(hit)
            self.at = min(line_end + 1, self.end)
            if source[line_start:line_end].lstrip(indent) == delimiter:
                return source[start:line_start]
        self.at = self.end
        return source[start : self.end]


def _bad(message: str) -> Exception:
    from loopdeck.core.errors import BadInput

    return BadInput(message)


def unclosed(opening: str) -> Exception:
    return _bad(f"The command opens a {opening} and never closes it. Close or escape it.")


def tokenize(command: str, *, bash: bool = False) -> list[Token]:
    """The words and operators of a command, less comments and the bodies of here-documents.

    With `bash`, `$'…'` is a quotation and `$((…))` holds no command, which not every /bin/sh
    agrees with. Raises `BadInput` for a quote or a substitution that is left open.
    """
    try:
        return _Scanner(command, 0, len(command), bash).tokens()
    except RecursionError:
        raise _bad("The command is nested too deeply. Move it into a script.") from None


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isascii() and name.isidentifier()


def simple_commands(command: str) -> list[list[str]]:
    """The argv of each link, whatever joins them: no redirections, no leading `NAME=value`."""
    commands: list[list[str]] = [[]]
    is_target = False
    for token in tokenize(command):
        if token.kind is Kind.CONTROL:
            commands.append([])
        elif (
            token.kind is Kind.WORD
            and not is_target
            and (commands[-1] or not is_assignment(command[token.start : token.end]))
        ):
            commands[-1].append(token.text)
        is_target = token.kind is Kind.REDIRECT
    return [argv for argv in commands if argv]
