import random

from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.api.proposal import Answer
from grantry.society import duplicates
from grantry.society.duplicates import TwinIndex, jaccard, resemblances, words_of
from hack.rehearsal.repertoire import OPEN_ENDED, TASKS


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.randoms(use_true_random=True), st.sampled_from([0.5, 0.7, 0.9, 1]), st.sampled_from([3, 12, 150]))
def test_the_index_finds_what_comparing_all_pairs_finds(random, similarity, vocabulary):
    rates = [random.random() for _ in range(15)]
    texts = {
        at: frozenset(str(word) for word in range(vocabulary) if random.random() < rate) | {"x"}
        for at, rate in enumerate(rates)
    }
    shelf = TwinIndex(texts, similarity)
    for at in texts:
        twins = (earlier for earlier in range(at) if jaccard(texts[at], texts[earlier]) >= similarity)
        assert shelf.twin_of(at) == next(twins, None)
        shelf.add(at)


def test_case_width_and_punctuation_do_not_make_a_copy_new_but_numbers_count():
    def words(text):
        return words_of(Answer(title=text))

    assert words("The ＲＡＴＥ, of 0.1!") == words("rate 0.1") != words("rate 1.0")  # noqa: RUF001
    assert jaccard(words("先训练窄模型再加宽"), words("先训练窄的模型再加宽")) > 0.7
    assert words("???") and words("???") != words("the")


def test_few_pairs_are_compared_among_many_proposals(monkeypatch):
    chance, compared = random.Random(0), []
    monkeypatch.setattr(duplicates, "jaccard", lambda *pair: compared.append(1) or jaccard(*pair))
    texts = {f"p{at}": frozenset(str(int(20_000 ** chance.random())) for _ in range(80)) for at in range(500)}
    texts |= {f"q{at}": texts["p0"] | {f"own{at}"} for at in range(500)}
    assert resemblances(texts, 0.7) == {"p0": "q0"} | {f"q{at}": "p0" for at in range(500)}
    assert len(compared) < len(texts)


def test_the_rehearsal_models_ideas_are_far_from_one_another():
    for study in (OPEN_ENDED, *TASKS.values()):
        ideas = {each.title: words_of(Answer(title=each.title, method=each.method)) for each in study.ideas}
        assert not resemblances(ideas, 0.5)
