from datetime import UTC, datetime, timedelta

from grantry.society.library import PAPERS_SHOWN, Publication, last_conference, readable

FOUNDED = datetime(2030, 1, 1, tzinfo=UTC)


def paper(name, lab, day):
    return Publication(name, lab, "Title", "Abstract", "Positive", FOUNDED + timedelta(days=day))


def test_a_result_reaches_other_labs_at_the_next_conference_or_when_a_call_cites_it():
    papers = [
        paper("old", "them", 6),
        paper("new", "them", 8),
        paper("cited", "them", 8),
        paper("own", "us", 9),
    ]
    now = FOUNDED + timedelta(days=10)
    weekly = readable(papers, "us", last_conference(FOUNDED, 7 * 86_400, now), ["cited"])
    assert [each.name for each in weekly] == ["cited", "own", "old"]
    assert len(readable(papers, "us", last_conference(FOUNDED, None, now), [])) == 4


def test_a_prompt_stays_bounded_as_the_library_grows():
    papers = [paper(str(day), "us", day) for day in range(100)]
    assert len(readable(papers, "us", FOUNDED, ["0"])) == PAPERS_SHOWN + 1
