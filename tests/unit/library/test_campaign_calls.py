from typing import get_args

import yaml

from grantry.api.call import CallSpec
from grantry.api.run import PaperStanding
from hack.demo.campaign import CALL


def test_the_third_call_is_written_against_any_standing():
    facts = {"name": "third", "part": "authors", "cites": ["claim-0"], "subject": "claim-0"}
    texts = [CALL.render(standing=each, **facts) for each in get_args(PaperStanding)]
    briefs = {CallSpec.model_validate(yaml.safe_load(text)["spec"]).brief for text in texts}
    assert len(briefs) == len(texts) and all("claim-0" in each for each in briefs)
