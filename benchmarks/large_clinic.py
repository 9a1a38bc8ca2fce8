"""Invented notes of the paper's size, and a scripted model that reads them imperfectly."""

import csv
import json
import random
import re
from pathlib import Path

from pythia.notes.catalogue import catalogue, readable
from pythia.paths import ASSETS
from tests.support.clinic import note_and_question, sure

CONCEPTS = 72
CHARACTERS = 8_000


def write_large_notes(path: Path, count: int) -> None:
    chance, concepts = random.Random(0), list(catalogue())[:CONCEPTS]
    prevalence = [chance.uniform(0.03, 0.3) for _ in concepts]
    with (ASSETS / "example_notes.csv").open(encoding="utf-8") as example:
        words = [word for row in csv.DictReader(example) for word in row["text"].split()]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["note_id", "patient_id", "date", "text", *(c.name for c in concepts)])
        for number in range(count):
            has = [chance.random() < share for share in prevalence]
            said = [
                f"{'Reports' if present else 'Denies'} {readable(concept.name)}."
                for concept, present in zip(concepts, has, strict=True)
                if chance.random() < (0.9 if present else 0.1)
            ]
            while sum(map(len, said)) + len(said) < CHARACTERS:
                start = chance.randrange(len(words))
                said.append(" ".join(words[start : start + 14]).rstrip(".") + ".")
            chance.shuffle(said)
            day = f"2025-{number % 12 + 1:02}-15"
            writer.writerow([f"N{number}", f"P{number}", day, " ".join(said), *map(int, has)])


def fallible_reader(body: dict) -> object:
    note, question = note_and_question(body)
    chance = random.Random(note[:200] + question)
    if form := body.get("format"):
        rule = f"Answer No if sign {chance.randrange(99)} is in doubt."
        return json.dumps(dict.fromkeys(form["properties"], rule))
    asked = re.search(r"signs of (.*?)\?", question)
    return sure(bool(asked and f"Reports {asked[1]}." in note), chance.uniform(0.35, 1))
