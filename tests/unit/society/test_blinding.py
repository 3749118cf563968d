import pytest

from grantry.society.awards import Applicant
from grantry.society.blinding import masking


def masked(text, lab="training", investigator="swift", call="Use less compute."):
    return masking(Applicant(lab, investigator), [], call, text)(text)


@pytest.mark.parametrize(
    ("text", "names", "shown"),
    [
        (
            "Training is slow. The training lab halts training.",
            {},
            "Training is slow. The [lab] lab halts training.",
        ),
        ("Less training.\n-- training", {}, "Less training.\n-- [lab]"),
        ("Less training. Swift of training", {}, "Less training. [author] of [lab]"),
        ("Less training. training/swift", {}, "Less training. [lab]/[author]"),
        ("Swiftly retraining.", {}, "Swiftly retraining."),
        ("By Mary Ann, mary_ann.", {"investigator": "mary-ann"}, "By [author], [author]."),
        ("Here at lab-7 we test lab-70.", {"lab": "lab-7"}, "Here at [lab] we test lab-70."),
        ("Beat Adam. Dr. Adam", {"investigator": "adam", "call": "Replace Adam."}, "Beat Adam. Dr. [author]"),
        ("Try a test.\nSigned, A", {"investigator": "a"}, "Try a test.\nSigned, [author]"),
    ],
)
def test_names_go_and_ordinary_words_stay(text, names, shown):
    assert masked(text, **names) == shown


@pytest.mark.parametrize("piece", ["-", "-\n", "lab ", "swift ", "a-", "[author]"])
def test_a_text_of_one_piece_is_masked_in_good_time(piece):
    assert "swift" not in masked(piece * 40_000)
