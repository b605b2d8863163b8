"""Exact derivatives of a graph, by the chain rule in reverse. A derivative is a graph too."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from numeric.compiler.functions import FUNCTIONS
from numeric.compiler.tensors import (
    Axis,
    Node,
    Tensor,
    add,
    ancestors,
    apply,
    axes_of,
    constant,
    fresh,
    of_matrix,
    opened,
    product,
)


def pull_back(seeds: Sequence[tuple[Tensor, Tensor]], variables: Sequence[Tensor]) -> list[Tensor]:
    """The gradient of Σ output · seed by each variable, with the seeds held constant.

    A seed's axes that its output lacks are not summed, so one call can give a whole Jacobian.
    """
    names = {str(variable.node.detail) for variable in variables}
    nodes = [node for node in ancestors(output.node for output, _ in seeds) if node.inputs & names]
    own = {node: opened(node) for node in nodes}
    received: defaultdict[Node, list[Tensor]] = defaultdict(list)

    def send(to: Tensor, adjoint: Tensor) -> None:
        if to.node in own:
            received[to.node].append(adjoint.renamed(to.axes, own[to.node].axes))

    for output, seed in seeds:
        send(output, seed)
    for node in reversed(nodes):
        if node.operands and (adjoint := add(*received[node])).value != 0:
            for operand, share in _shares(own[node], adjoint, names):
                send(operand, share)
    return [
        add(*received[x.node]).renamed(own[x.node].axes, x.axes) if x.node in own else constant(0)
        for x in variables
    ]


def _shares(result: Tensor, adjoint: Tensor, names: Collection[str]) -> Iterator[tuple[Tensor, Tensor]]:
    """What each operand that depends on the variables receives of a node's adjoint."""
    operands, _ = result.parts()
    if result.node.op == "inverse":  # d(A⁻¹) = −A⁻¹ dA A⁻¹
        rows, columns = result.axes[-2:]
        a, b = fresh([rows.length] * 2)
        left = result.renamed((rows, columns), (a, rows))
        right = result.renamed((rows, columns), (columns, b))
        yield operands[0], -product(left, adjoint.renamed((rows, columns), (a, b)), right, over=(a, b))
        return
    for operand, slope in zip(operands, _slopes(result, operands), strict=True):
        if not operand.node.inputs.isdisjoint(names):
            others = [axis for axis in axes_of(operands) if axis not in operand.axes]
            yield operand, product(adjoint, slope, over=others)


def _slopes(result: Tensor, operands: list[Tensor]) -> Sequence[Tensor]:
    match result.node.op:
        case "add" | "transpose":
            return [constant(1)] * len(operands)
        case "product":
            return [product(*operands[:n], *operands[n + 1 :]) for n in range(len(operands))]
        case "logdet" | "det":
            sides = operands[0].axes[-2:]
            transposed = of_matrix("inverse", operands[0], *sides).renamed(sides, sides[::-1])
            return [transposed if result.node.op == "logdet" else transposed * result]
        case "greatest" | "least":
            return [apply("=", result, operands[0])]
        case "multiplied":
            return [result / operands[0]]
    slopes = FUNCTIONS[result.node.op].slopes
    return slopes(result, *operands) if slopes else [constant(0)] * len(operands)


def separate_axes(outputs: Sequence[Tensor], variables: Sequence[Tensor]) -> list[Axis]:
    """The axes along which the outputs split into independent problems, such as k, or k and j.

    Along such an axis, each entry of an output depends only on the variables' entries at the same place.
    """
    own = [{axis: place for place, axis in enumerate(x.axes)} for x in variables]
    shared = [axis for axis in own[0] if all(axis in places for places in own)]
    found = []
    for axis in shared:
        follows: dict[Node, int | None] = {
            x.node: places[axis] for x, places in zip(variables, own, strict=True)
        }
        for node in ancestors(output.node for output in outputs):
            if seen := {_follow(follows[part], at) for part, at in node.operands if part in follows}:
                place = seen.pop() if len(seen) == 1 else None
                mixes = node.op == "inverse" and place is not None and place >= len(node.shape) - 2
                follows[node] = None if mixes or place is None or place >= len(node.shape) else place
        if all(_along(output, follows) in (None, (axis,)) for output in outputs):
            found.append(axis)
    return found


def _follow(place: int | None, subscripts: tuple[int, ...]) -> int | None:
    return None if place is None else subscripts[place]


def _along(output: Tensor, follows: dict[Node, int | None]) -> tuple[Axis, ...] | None:
    """The output's axis that follows the variables': none if they are mixed, and None if they are absent."""
    if output.node not in follows:
        return None
    place = follows[output.node]
    return () if place is None else (output.axes[place],)
