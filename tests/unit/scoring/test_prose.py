import pytest

from grantry.protocol.outcomes import Evidence, Paper
from grantry.scoring.prose import redacted, unbacked


def paper(body):
    evidence = [Evidence(claim="c", value=value, command=3) for value in (0.8123, 1407.06, -0.25)]
    return Paper(title="Pebbles", abstract="They sort.", body=body, outcome="Positive", evidence=evidence)


@pytest.mark.parametrize(
    "body",
    [
        "Accuracy is 0.8123, or 0.81, or 81.2%, and the return 1,407. The loss fell by 0.25.",
        "On CIFAR-100 with ResNet-152, R@500 and 3 seeds, as in 2024, at a rate of `3e-4`.",
        "## 2.1 Method\nSee Section 3.2, arXiv:2410.12345, https://example.org/1.25 and torch 2.4.1.",
        "The baseline is 86.75.",
    ],
)
def test_evidence_names_counts_settings_and_what_was_given_need_nothing_more(body):
    assert unbacked(paper(body), "baseline: 86.75") == []


def test_other_numbers_are_found_and_can_be_struck_out():
    written = paper("It gains 9%, from 0.70-0.83, returns 2500 and is 3.5x as fast at 81.2%.")
    assert unbacked(written) == ["9", "0.70", "0.83", "2500", "3.5"]
    assert redacted(written).body == "It gains ?%, from ?-?, returns ? and is ?x as fast at 81.2%."
