"""Every activity, with what it takes and gives. They travel as plain JSON, so any data converter will do."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from remit.core.data import Data
from remit.ledger.records import Operation, Progress
from remit.protocol import steps

In = TypeVar("In", bound=Data)
Out = TypeVar("Out", bound=Data)


@dataclass(frozen=True)
class Activity(Generic[In, Out]):
    name: str
    takes: type[In]
    gives: type[Out]


RECEIVE = Activity("remit.receive", steps.Incoming, steps.Opening)
IMPORT = Activity("remit.import", steps.ImportStep, steps.Quiet)
TAKE_OVER = Activity("remit.take_over", steps.PersonStep, steps.Quiet)
SAY = Activity("remit.say", steps.PersonStep, steps.Quiet)
HAND_BACK = Activity("remit.hand_back", steps.PersonStep, steps.Quiet)
FOLLOW_UP = Activity("remit.follow_up", steps.FollowUp, steps.Quiet)
CANCEL_FOLLOW_UPS = Activity("remit.cancel_follow_ups", steps.MessageStep, steps.Quiet)
NEXT_NEWS = Activity("remit.next_news", steps.Address, steps.Opening)
CLOSE_MESSAGE = Activity("remit.close_message", steps.MessageStep, steps.Ending)
MODEL_TURN = Activity("remit.model_turn", steps.AgentRun, steps.Turn)
STOP = Activity("remit.stop", steps.StopStep, steps.Ending)
TOOL = Activity("remit.tool", steps.CallStep, steps.CallResult)
EFFECT = Activity("remit.effect", steps.CallStep, steps.CallResult)
REQUEST = Activity("remit.request", steps.RequestStep, steps.CallResult)
CONFIRM = Activity("remit.confirm", steps.ConfirmStep, Operation)
DELIVER = Activity("remit.deliver", steps.Reference, Progress)
OPEN_FLOW = Activity("remit.open_flow", steps.FlowRun, steps.FlowOpening)
READ_PIECE = Activity("remit.read_piece", steps.Piece, steps.Piece)
WRITE_PIECE = Activity("remit.write_piece", steps.Piece, steps.Reference)
ESCALATE = Activity("remit.escalate", steps.Referral, steps.Reference)
END_FLOW = Activity("remit.end_flow", steps.FlowEnding, steps.Ending)


def quick_read(tool: str) -> Activity[steps.CallStep, steps.CallResult]:
    """TOOL under the tool's own name, because Temporal UI shows a local activity's type and not its summary."""
    return Activity(f"remit.tool.{tool}", TOOL.takes, TOOL.gives)
