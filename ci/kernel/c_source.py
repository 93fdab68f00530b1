"""Finds places in the kernel's C files, and inserts text there without moving any line."""

import re
from dataclasses import dataclass

NOT_CODE = re.compile(r'/\*.*?\*/|//[^\n]*|^[ \t]*#(?:\\\n|[^\n])*', re.S | re.M)
# The kernel's style starts a function's head, and both of its braces, in the first column.
FUNCTION = re.compile(r"^(?=\w)(?:[^\n;{}(]*[ *])?(\w+)\((\w*)(?:(?!\n\n)[^;{}])*\)\s*\n"
                      r"(\{\n.*?^\})", re.S | re.M)


class LabError(Exception):
    """Something that the user can put right. The message says what."""


@dataclass(frozen=True)
class Function:
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Insertion:
    """Text to go on both sides of the source's characters from `start` up to `end`."""

    start: int
    end: int
    before: str
    after: str = ""


class Source:
    """A C file. `code` is its text with blanks for the comments and the preprocessor's lines."""

    def __init__(self, text: str):
        self.text = text
        self.code = NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
        self.functions = [
            Function(match[2] if match[1].startswith("SYSCALL_DEFINE") else match[1],
                     *match.span(3))
            for match in FUNCTION.finditer(self.code)
        ]

    def find(self, function: str, anchor: str) -> list[tuple[int, int]]:
        """The spans of `anchor` in the functions of that name. Spacing does not matter."""
        tokens = (rf"\b{token}\b" if re.match(r"\w", token) else re.escape(token)
                  for token in re.findall(r"\w+|\S", anchor))
        pattern = re.compile(r"\s*".join(tokens))
        return [match.span() for body in self.functions if body.name == function
                for match in pattern.finditer(self.code, body.start, body.end)]

    def starts_statement(self, offset: int) -> bool:
        return self.code[max(offset - 4096, 0):offset].rstrip().endswith((*";{}):", "else"))

    def closing_parenthesis(self, opening: int) -> int:
        depth = 0
        for offset in range(opening, len(self.code)):
            depth += {"(": 1, ")": -1}.get(self.code[offset], 0)
            if depth == 0:
                break
        return offset

    def line_of(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def with_insertions(self, insertions: list[Insertion]) -> str:
        # At one offset: what ends there, then prefixes of a statement, then the widest opening.
        pieces = []
        for index, item in enumerate(insertions):
            pieces.append((item.start, 2 if item.after else 1, -item.end, index, item.before))
            pieces.append((item.end, 0, -item.start, -index, item.after))
        output, done = [], 0
        for offset, *_, text in sorted(pieces):
            output += [self.text[done:offset], text]
            done = offset
        return "".join(output) + self.text[done:]
