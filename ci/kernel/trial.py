"""Finds out, in one guest, which checks catch which faults."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from c_source import LabError
from guest import Answer, Guest

SWITCHES = "/sys/module/lab/parameters"
# The abi checks run without the harness, whose start would cost more than most of them.
ABI = "/opt/linesman/workloads/abi"
# Enough to fit the console's line.
NAMES_TO_A_LINE = 60
# A fault meets this many checks alone, which is when nearly all that crash the kernel do so.
CHECKS_MET_ALONE = 2


@dataclass(frozen=True)
class Catch:
    check: str
    crashed: bool
    message: str


@dataclass(frozen=True)
class Visit:
    """A check that passes on the healthy kernel, and the faults whose places it runs."""

    check: str
    seconds: float
    reached: frozenset[str]


def command_of(check: str) -> str:
    suite, _, name = check.partition("/")
    if suite == "abi":
        return f"{ABI} --first {name}"
    return f"NO_COLOR=1 linesman check {suite} --filter {name}"


def is_pass(answer: Answer) -> bool:
    return answer.status == 0 and not re.search(r"^xfail ", answer.output, re.M)


def is_failure(answer: Answer) -> bool:
    return answer.status in (1, None)


class Trial:
    def __init__(self, guest: Guest, planted: Sequence[str]):
        self._guest = guest
        self._planted = planted

    def run(self, check: str, faults: Sequence[str] = ()) -> Answer:
        for first in range(0, len(faults), NAMES_TO_A_LINE):
            names = " ".join(faults[first:first + NAMES_TO_A_LINE])
            self._guest.run(f"for name in {names}; do echo $name >{SWITCHES}/fault; done")
        answer = self._guest.run(f"{command_of(check)}; status=$?; echo none >{SWITCHES}/fault; "
                                 "give $status")
        if faults and answer.status is not None:
            self._guest.is_fresh = False
        return answer

    def abi_checks(self) -> list[str]:
        listing = self._guest.run(f"{ABI} --list | grep -e '- name:'").output
        return [f"abi/{name}" for name in re.findall(r"- name: (\S+)", listing)]

    def survey(self, checks: Sequence[str]) -> list[Visit]:
        """Runs each check with no fault on. Those that skip are left out."""
        visits, failures = [], []
        for check in checks:
            start = time.monotonic()
            answer = self.run(check)
            seconds = time.monotonic() - start
            bits = int(self._guest.run(f"cat {SWITCHES}/reached").output.split()[-1], 16)
            if is_pass(answer):
                reached = (name for number, name in enumerate(self._planted) if bits >> number & 1)
                visits.append(Visit(check, seconds, frozenset(reached)))
            elif is_failure(answer):
                failures.append(answer.output)
        if failures:
            raise LabError("\n".join(["checks fail with no fault on:", *failures]))
        return visits

    def catch(self, check: str, fault: str) -> Catch | None:
        """A check must fail twice, and not through harm that an earlier fault left behind."""
        if not is_failure(answer := self.run(check, [fault])):
            return None
        if answer.status is None or not is_pass(self.run(check)):
            self._guest.discard()
        is_suspect = self._guest.is_fresh
        if not is_failure(answer := self.run(check, [fault])):
            return None
        if is_suspect:
            self._guest.discard()
        return Catch(check, answer.status is None, summary_of(answer))

    def hunt(self, faults: Sequence[str], visits: Sequence[Visit]) -> Iterator[tuple[str, Catch]]:
        """Yields each fault that some check catches, with the first that does."""
        visits = sorted(visits, key=lambda visit: visit.seconds)
        left = list(faults)
        for fault in faults:
            checks = [visit.check for visit in visits if fault in visit.reached]
            for check in checks[:CHECKS_MET_ALONE]:
                if catch := self.catch(check, fault):
                    left.remove(fault)
                    yield fault, catch
                    break
        # Most of the rest do no harm to most checks, so a check meets them all at once.
        for visit in visits:
            for fault, catch in self._sift(visit.check, [f for f in left if f in visit.reached]):
                left.remove(fault)
                yield fault, catch

    def _sift(self, check: str, faults: Sequence[str]) -> Iterator[tuple[str, Catch]]:
        if len(faults) == 1 and (catch := self.catch(check, faults[0])):
            yield faults[0], catch
        if len(faults) > 1 and is_failure(self.run(check, faults)):
            yield from self._sift(check, faults[:len(faults) // 2])
            yield from self._sift(check, faults[len(faults) // 2:])


def summary_of(answer: Answer) -> str:
    if answer.status is None:
        return answer.output.splitlines()[-1]
    line = re.search(r"^fail +\S+ +(.*)", answer.output, re.M)
    return line[1] if line else ""
