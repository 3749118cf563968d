"""An invented language: nouns agree with their verbs, and each word has its favourite neighbours."""

import random

import numpy as np

ALPHABET = " .abcdefghijklmnopqrstuvwxyz"


def _words(count, rng):
    syllables = [onset + vowel for onset in "bdfgklmnprstvz" for vowel in "aeiou"]
    return ["".join(rng.choices(syllables, k=rng.choice((2, 2, 3)))) for _ in range(count)]


def _common_first(words, rng):
    return words[int((len(words) + 1) ** rng.random()) - 1]


_grammar = random.Random(0)
NOUNS, VERBS, ADJECTIVES = (_words(count, _grammar) for count in (80, 40, 30))
ACTS = {noun: _grammar.sample(VERBS, 6) for noun in NOUNS}
OBJECTS = {verb: _grammar.sample(NOUNS, 8) for verb in VERBS}
QUALITIES = {noun: _grammar.sample(ADJECTIVES, 3) for noun in NOUNS}


def _phrase(noun, ending, rng):
    quality = [_common_first(QUALITIES[noun], rng) + ending] if rng.random() < 0.4 else []
    return ["ech" if ending else "ya", noun + ending, *quality]


def _sentence(rng):
    subject = _common_first(NOUNS, rng)
    verb = _common_first(ACTS[subject], rng)
    ending, other = rng.choices(("", "x"), k=2)
    target = _phrase(_common_first(OBJECTS[verb], rng), other, rng)
    return " ".join([*_phrase(subject, ending, rng), verb + ("th" if ending else "w"), *target]) + ". "


def write(length, seed):
    """That many characters, each as its place in the alphabet."""
    rng = random.Random(seed)
    text = []
    while len(text) < length:
        text += map(ALPHABET.index, _sentence(rng))
    return np.array(text[:length])
