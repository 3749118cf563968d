"""What the controller reads from a pod: the names of its containers, and how they say why they ended."""

GATE = "gate"  # first in every pod with an image of the task's; in the others, MAIN makes its check
SETUP = "setup"  # init container that runs the task's setup, in the first attempt that gets that far
SANDBOX = "sandbox"
PREPARE, GRADE = "prepare", "grade"  # the grader's init containers that may run the agent's code
MAIN = "main"  # the one ordinary container: the agent, or what posts the grading or the inspection

# A container that exits with one of these explains itself in its termination message.
# Any other failure of ours is taken for a passing fault, and the stage gets another attempt.
EXIT_NOT_ISOLATED = 80  # the canary kept answering
EXIT_TASK_FAULT = 81  # the setup failed, the task's files are unusable, or the grader cannot be started
EXIT_NO_GATEWAY = 82  # the check of the confinement could not reach it; a passing fault
