"""Whether a stationary point of Q is its maximum."""

from dataclasses import dataclass

from derive.em.blackboard import Blackboard
from derive.em.objective import Objective
from derive.em.updates import Block
from derive.notation.syntax import Symbol
from derive.writeup import Chain, Prose


@dataclass(frozen=True)
class Optimum:
    maximum: bool
    body: tuple[Prose | Chain, ...] = ()


def optimum(board: Blackboard, objective: Objective, block: Block, function: Symbol) -> Optimum:
    return Optimum(False)
