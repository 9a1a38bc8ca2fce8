"""How many requests and minutes a study should take, from the probe's timings."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from pythia.detectors.checklist import Checklist
from pythia.detectors.features import SHORT_NOTE
from pythia.detectors.probe import Probe
from pythia.detectors.terms import find_terms
from pythia.notes.corpus import Partition
from pythia.optimize.shortcuts import PASSAGES
from pythia.progress import duration
from pythia.workflows.studies.data import StudyData

# Rough figures from studies of the default model; the estimate is shown as a range.
_PASSAGE_CHARACTERS, _QUESTION_CHARACTERS = 130, 100
_SECONDS_TO_EMBED_A_CHARACTER = 0.00015
# Of the notes that are no case and hold no term, the prefilter lets through this share or more.
_LET_THROUGH = 0.03
# A concept's round: texts that the model writes, and answers on the rungs of successive halving.
_TEXTS, _SAMPLED_ANSWERS = 5, 430
_QUESTIONS_WRITTEN, _FINALISTS = 13, 2
_SHARE_CRITIQUED = 0.1
# Writing a text takes about as long as reading this many characters.
_TEXT_CHARACTERS = 2500
# New study is drawn anew at every change, so terms are looked for in no more notes than this.
_MOST_SEARCHED = 150


@dataclass(frozen=True)
class Cost:
    calls: float = 0.0
    seconds: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.calls + other.calls, self.seconds + other.seconds)

    def __mul__(self, times: float) -> "Cost":
        return Cost(self.calls * times, self.seconds * times)


@dataclass(frozen=True)
class Estimate:
    # If the start needs no round, and if one round helps and the next do not.
    least: Cost
    most: Cost
    open_ended: bool

    def __str__(self) -> str:
        calls = _between(f"{self.least.calls:,.0f}", f"{self.most.calls:,.0f}")
        time = _between(duration(self.least.seconds), duration(self.most.seconds))
        unless = ", or more if rewrites keep helping" if self.open_ended else ""
        return f"about {calls} model calls, and {time}{unless}"


def estimate(data: StudyData, natural: Probe, quickest: Probe) -> Estimate:
    """The model writes in its natural way, and answers in its quickest if that is to be tried."""
    plan, rules = data.plan, data.plan.rules
    is_quick = rules.measure_shortcuts or plan.seeds[0].harness.effort == "off"
    probe = quickest if is_quick else natural
    fewest, most = zip(*(_shares_asked(data, seed) for seed in plan.seeds), strict=True)
    partitions = Partition.DEVELOPMENT, Partition.VALIDATION
    least = sum(
        (_one_pass(data, partition, probe, fewest) for partition in partitions), _embedding(data)
    )
    development, validation = (_one_pass(data, partition, probe, most) for partition in partitions)
    text = Cost(1, natural.seconds_per_request + _TEXT_CHARACTERS * probe.seconds_per_character)
    if published := rules.method == "published":
        a_round = development + text * (development.calls * _SHARE_CRITIQUED + len(plan.seeds))
    else:
        every_question = development * _QUESTIONS_WRITTEN
        sampled = min(_SAMPLED_ANSWERS * len(plan.seeds) / every_question.calls, 1)
        # Only a question that leads on a sample reads all the notes.
        halved = every_question * sampled + development * _FINALISTS
        tried = halved if rules.drop_early else every_question
        a_round = text * (_TEXTS * len(plan.seeds)) + tried
    rounds = min(rules.max_rewrites, rules.max_rejections + 1)
    most_cost = _embedding(data) + development + validation + a_round * rounds
    return Estimate(least, most_cost, rules.max_rewrites > (rounds if published else 1))


def _shares_asked(data: StudyData, seed: Checklist) -> tuple[float, float]:
    """At least and at most. How far similarity finds the cases with no term is not yet known."""
    if not (seed.harness.prefilter or (data.plan.rules.measure_shortcuts and seed.embedder)):
        return 1.0, 1.0
    notes, labels = data.on(Partition.DEVELOPMENT, seed.concept.name)
    some = notes[:: -(-len(notes) // _MOST_SEARCHED)]
    found = [(labels[note.id], bool(find_terms(note.text, seed.concept.terms))) for note in some]
    in_cases = fmean([termed for case, termed in found if case] or [1])
    if in_cases < 0.5 and seed.concept.unit == "note":
        return 1.0, 1.0
    least = fmean(1 if case else _LET_THROUGH for case, _ in found)
    return least, fmean(1 if any(each) else _LET_THROUGH for each in found) if in_cases == 1 else 1


def _embedding(data: StudyData) -> Cost:
    labelled = [data.labels[seed.concept.name] for seed in data.plan.seeds if seed.embedder]
    notes = (note for note in data.notes if any(note.id in given for given in labelled))
    return Cost(seconds=sum(len(note.text) for note in notes) * _SECONDS_TO_EMBED_A_CHARACTER)


def _one_pass(
    data: StudyData, partition: Partition, probe: Probe, shares: tuple[float, ...]
) -> Cost:
    calls = characters = 0.0
    # A whole note is read once for all its questions; passages differ from concept to concept.
    read_whole: dict[str, float] = defaultdict(float)
    for seed, share in zip(data.plan.seeds, shares, strict=True):
        passages = PASSAGES if data.plan.rules.measure_shortcuts else seed.harness.passages
        for note in data.on(partition, seed.concept.name)[0]:
            calls += share
            if passages and len(note.text) > SHORT_NOTE:
                characters += share * min(len(note.text), passages * _PASSAGE_CHARACTERS)
            else:
                read_whole[note.text] += share
    characters += sum(len(text) * min(share, 1) for text, share in read_whole.items())
    characters += calls * _QUESTION_CHARACTERS
    return Cost(calls, calls * probe.seconds_per_request + characters * probe.seconds_per_character)


def _between(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"
