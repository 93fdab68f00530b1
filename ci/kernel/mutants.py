"""Blind mutants: every condition negated, and every plain statement dropped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from c_source import Function, Insertion, Source
from kernel import Kernel

FILES = ("kernel/events/core.c", "kernel/events/ring_buffer.c", "kernel/events/callchain.c",
         "kernel/trace/trace_event_perf.c")

CONDITION = re.compile(r"\bif \(")
# These look like calls, and are declarations or the heads of loops.
MACRO = r"\w*for_each|\w*guard|CLASS|LIST_HEAD|DECLARE_|VMA_ITERATOR"
# An assignment, an increment or a call. Declarations and jumps do not match.
STATEMENT = re.compile(rf"^\t+(?!{MACRO})((?:\(void\)|\*)?\w[\w.>\[\]+-]*"
                       r"(?:\s*(?:[-+*/|&^]|<<|>>)?=(?!=)[^;{}]*|\([^;{}]*\)|(?<=\+\+|--)));", re.M)
# Without these the kernel races, leaks or deadlocks at once. That says nothing about a check.
HOUSEKEEPING = re.compile(
    r"(\b|_|un)lock(\b|_)|rcu_read|_rcu\(\)|call_rcu|barrier|smp_\w*mb|preempt_|"
    r"local_irq|pagefault_|(up|down)_read|free|\bput_(?!user)|_put\((?!&?handle)|"
    r"\bget_(ctx|pmu_ctx|task_struct|page)|fdput|refcount|WARN|BUG|assert|printk")


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    function: str
    start: int
    end: int
    negates: bool
    does: str

    def place(self, source: Source, switch: str) -> Insertion:
        if self.negates:
            return Insertion(self.start, self.end, f"{switch} ^ !!(", ")")
        return Insertion(self.start, self.start, f"if ({switch}) {{}} else ")


def spans_in(source: Source, function: Function) -> Iterator[tuple[int, int, bool]]:
    code = source.code
    for match in CONDITION.finditer(code, function.start, function.end):
        yield match.end(), source.closing_parenthesis(match.end() - 1), True
    for match in STATEMENT.finditer(code, function.start, function.end):
        start, end = match.span(1)
        nested = code.count("(", function.start, start) > code.count(")", function.start, start)
        if source.starts_statement(start) and not nested:
            yield start, end, False


def all_mutants(kernel: Kernel) -> list[Mutant]:
    mutants = {}
    for file in FILES:
        source = kernel.source(file)
        for function in source.functions:
            for start, end, negates in spans_in(source, function):
                text = " ".join(source.code[start:end].split())
                if not HOUSEKEEPING.search(text):
                    verb = "negate" if negates else "drop"
                    name = f"{PurePath(file).stem}-{source.line_of(start)}-{verb}"
                    mutants[name] = Mutant(name, file, function.name, start, end, negates,
                                           f"{function.name}(): {verb} {text}")
    return list(mutants.values())
