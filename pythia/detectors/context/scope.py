"""Which cues of a sentence reach a mention."""

from dataclasses import dataclass

from pythia.detectors.context.cues import Cue, cue_set
from pythia.detectors.context.status import Status

# In words. A list renews the reach of a cue at each of its items.
_REACH = 14
_SHORT_REACH = 3
_REACH_BACK = 8
_JOINS = frozenset({",", "and", "or", "nor", "/", "&"})
_ALTERNATIVES = frozenset({"or", "nor"})


def statuses_in_sentence(before: list[str], after: list[str], section: Status) -> set[Status]:
    """What the words on both sides say of a mention. The set is empty if it is affirmed."""
    after = [*after, "."]  # a line may end without its full stop
    scope = _Scope(before, after, {} if section is Status.AFFIRMED else {section: 0})
    scope.read_before()
    scope.read_after()
    return set(scope.open)


@dataclass(slots=True)
class _Scope:
    before: list[str]
    after: list[str]
    # The statuses in force, each with the place where its cue ended.
    open: dict[Status, int]
    asserted: bool = False
    presumed: bool = False
    # A denial governs the verb that follows it directly, as in "denies that he has".
    governed_until: int = -1

    def read_before(self) -> None:
        words = self.before = _without_asides(self.before)
        cues = cue_set("before", "shortly_before", "just_before", "scope")
        for cue, start, end in cues.scan(words):
            if cue.table == "scope":
                self._narrow(cue.key, start, end)
            elif _reaches(cue, words[end:]):
                self.open[Status(cue.key)] = end
                self.asserted = self.presumed = False
                if cue.key == Status.DENIED:
                    self.governed_until = end

    def read_after(self) -> None:
        words = self.after
        # A form may ask two things at once, as in "nausea/vomiting: no".
        label_end = words.index(":") if words[0] in ("/", "or") and ":" in words[:5] else 0
        answer, _ = cue_set("just_after").at(words, label_end)
        if answer:
            if answer.key == Status.DENIED:
                self.open[Status.DENIED] = 0
            else:
                self._close(Status.DENIED)
            return
        # Any other cue that comes first ends the search.
        for cue, start, _ in cue_set("after", "scope", "shortly_before", "before").scan(words):
            if start > _REACH_BACK:
                break
            if cue.table == "after" and self._reaches_back(Status(cue.key), words[:start]):
                self.open[Status(cue.key)] = 0
            elif cue.key == "ongoing":
                self._continue(words[:start])
            if cue.key != "filler":
                break
        if "?" in words:
            self._answer_question(words[words.index("?") :])

    def _narrow(self, role: str, start: int, end: int) -> None:
        if start == self.governed_until and role not in ("turn", "pseudo"):
            self.governed_until = end
            return
        match role:
            case "turn":
                self._close(Status.DENIED, Status.PAST, Status.HYPOTHETICAL)
            case "patient":
                self._close(Status.DENIED, Status.OTHER_PERSON)
            case "clause" | "aside" if not self._list_goes_on(role, start, end):
                self._close(Status.DENIED)
            case "asserts" | "presumes" | "present" if not self._list_goes_on(role, start, end):
                self._close(Status.DENIED)
                self.asserted, self.presumed = True, role == "presumes"
                if role == "present":
                    self._close(Status.PAST)

    def _list_goes_on(self, role: str, start: int, end: int) -> bool:
        """Denied lists are joined by "or", as in "no pain when walking, swelling or redness"."""
        if Status.DENIED not in self.open:
            return False
        if start and self.before[start - 1] in _ALTERNATIVES:
            return True
        rest = self.before[end:]
        in_list = role == "aside" or not _JOINS.isdisjoint(rest)
        return in_list and not _ALTERNATIVES.isdisjoint(rest + self.after[:_REACH_BACK])

    def _reaches_back(self, status: Status, gap: list[str]) -> bool:
        if self.presumed:
            return False
        if _JOINS.isdisjoint(gap):
            return len(gap) <= _SHORT_REACH
        # In "has a cough and the swab was negative" the second half is a clause of its own.
        if self.asserted and status is Status.DENIED:
            return False
        return gap[0] in _JOINS and gap[-1] not in _JOINS and bool(set(gap) & _JOINS - {","})

    def _continue(self, gap: list[str]) -> None:
        """A duration makes a mention current, as in "no fever, cough for 3 days"."""
        if "," not in gap:
            self._close(Status.PAST)
        listed = self.before[self.open.get(Status.DENIED, 0) :]
        if not gap and listed[-1:] in ([","], ["and"]) and _JOINS.isdisjoint(listed[:-1]):
            self._close(Status.DENIED)

    def _answer_question(self, words: list[str]) -> None:
        answer, _ = cue_set("just_after").at(words, 0)
        status = Status(answer.key) if answer else Status.HYPOTHETICAL
        if status is not Status.AFFIRMED:
            self.open[status] = 0

    def _close(self, *statuses: Status) -> None:
        for status in statuses:
            self.open.pop(status, None)


def _reaches(cue: Cue, gap: list[str]) -> bool:
    if cue.table == "just_before":
        return not gap
    if cue.table == "shortly_before":
        items = [place for place, word in enumerate(gap) if word in _ALTERNATIVES]
        last_item = gap[items[-1] + 1 :] if items else gap
        return len(last_item) <= _SHORT_REACH and _JOINS.isdisjoint(last_item)
    return cue.key != Status.DENIED or len(gap) <= _REACH or not _JOINS.isdisjoint(gap[-_REACH:])


def _without_asides(words: list[str]) -> list[str]:
    """Drops closed brackets, whose cues end with them. "(-)" is a cue itself, and stays."""
    if ")" not in words:
        return words
    kept: list[str] = []
    opened: list[int] = []
    for word in words:
        kept.append(word)
        if word == "(":
            opened.append(len(kept) - 1)
        elif word == ")" and opened and kept[(start := opened.pop()) + 1] not in "+-":
            del kept[start:]
    return kept
