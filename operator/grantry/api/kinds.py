"""The seven resources that the controller looks after, and the Pass."""

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.passes import Pass
from grantry.api.proposal import Proposal
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun
from grantry.api.task import ResearchTask

RESOURCES: tuple[type[Resource], ...] = (City, Lab, ResearchTask, Call, Proposal, Grant, ResearchRun)
DEFINED: tuple[type[Resource], ...] = (*RESOURCES, Pass)  # each has a CRD
