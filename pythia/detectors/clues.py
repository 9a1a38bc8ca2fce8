"""What terms and similarity show in a note, before any language model reads it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pythia.detectors.context.mentions import Mention, Status, find_mentions
from pythia.detectors.detector import Detector
from pythia.detectors.finding import Extent
from pythia.detectors.sentences import sentence_extents
from pythia.models.messages import Asker, Model, Vectors
from pythia.notes.catalogue import readable
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note

_MOST_SENTENCES = 20


@dataclass(frozen=True, slots=True)
class Clues:
    mentions: Sequence[Mention]
    similarity: float
    # Sentences: those that affirm a term, then those that hold one, then the most similar.
    relevant: Sequence[Extent]

    @property
    def affirmed(self) -> int:
        return sum(mention.status is Status.AFFIRMED for mention in self.mentions)


def find_clues(asker: Asker, pairs: Sequence[tuple[Detector, Note]]) -> list[Clues]:
    sentences = {note.text: sentence_extents(note.text) for _, note in pairs}
    nearness: list[Vectors | None] = [None] * len(pairs)
    for embedder in {detector.embedder for detector, _ in pairs if detector.embedder}:
        wanted = [
            (index, _descriptions(detector.concept), note.text)
            for index, (detector, note) in enumerate(pairs)
            if detector.embedder == embedder and sentences[note.text]
        ]
        texts = dict.fromkeys(text for _, _, text in wanted)
        split = {text: tuple(text[start:end] for start, end in sentences[text]) for text in texts}
        vectors = _embed(asker, embedder, [*(words for _, words, _ in wanted), *split.values()])
        for index, words, text in wanted:
            nearness[index] = (vectors[split[text]] @ vectors[words].T).max(axis=1)
    return [
        _clues(find_mentions(note.text, detector.concept.terms), sentences[note.text], near)
        for (detector, note), near in zip(pairs, nearness, strict=True)
    ]


def _descriptions(concept: Concept) -> tuple[str, ...]:
    return tuple(filter(None, (readable(concept.name), concept.definition)))


def _embed(
    asker: Asker, embedder: Model, groups: list[tuple[str, ...]]
) -> dict[tuple[str, ...], Vectors]:
    distinct = list(dict.fromkeys(groups))
    return dict(zip(distinct, asker.embed(embedder, distinct), strict=True))


def _clues(mentions: list[Mention], sentences: Sequence[Extent], nearness: Vectors | None) -> Clues:
    def sentence_of(mention: Mention) -> int:
        return max(bisect_right(sentences, mention.extent[0], key=lambda extent: extent[0]) - 1, 0)

    affirmed_first = sorted(mentions, key=lambda mention: mention.status is not Status.AFFIRMED)
    order = [sentence_of(mention) for mention in affirmed_first]
    if nearness is not None:
        order += np.argsort(-nearness, kind="stable")[:_MOST_SENTENCES].tolist()
    return Clues(
        mentions,
        similarity=0.0 if nearness is None else round(float(nearness.max()), 4),
        relevant=[sentences[index] for index in dict.fromkeys(order)][:_MOST_SENTENCES],
    )
