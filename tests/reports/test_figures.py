import io

import numpy as np
import pytest

from numeric.boosting import adaboost
from numeric.clustering import pca
from numeric.demonstrations import cloud
from numeric.layout import edges_of, layout
from numeric.propagation import adjacency, convergence, propagate_labels
from reports import figures

CORNERS = [[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]], [-1, -1, -1, -1, 1]
PATH, ENDS = adjacency(4, [(1, 2), (2, 3), (3, 4)]), [1, 0, 0, 2]


def pixels(figure):
    file = io.BytesIO()
    figure.savefig(file, format="raw", dpi=30)
    return file.getvalue()


def test_each_round_shows_its_weights():
    second = figures.boosting_rounds(adaboost(*CORNERS, rounds=3, exact=True)).axes[1]
    assert [text.get_text() for text in second.texts] == ["1/8"] * 4 + ["1/2"]
    assert "ε = 1/4" in second.get_title()


def test_the_students_graph_gives_nothing_away():
    def colours(*solution):
        return figures.labelled_graph(PATH, ENDS, *solution).axes[0].collections[1].get_facecolors()

    assert (colours() == 1).all()
    near_first, near_second = colours(propagate_labels(PATH, ENDS))
    assert near_first[2] > near_first[0]
    assert near_second[0] > near_second[2]


def test_the_layout_keeps_edges_of_one_length():
    where = layout(PATH)
    assert np.linalg.norm(np.diff(where[edges_of(PATH)], axis=1), axis=2) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("dimensions", "components"), [(2, 1), (5, 2)])
def test_the_drawn_angle_is_right(dimensions, components):
    X = cloud(30, dimensions)
    _, first, second, _ = figures.right_angle(X, pca(X, components)).axes[0].lines
    along, across = (np.diff(line.get_xydata(), axis=0)[0] for line in (first, second))
    assert along @ across == pytest.approx(0, abs=1e-9)
    assert min(along @ along, across @ across) > 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "draw",
    [
        lambda: figures.boosting_rounds(adaboost([0, 1], [-1, 1])),
        lambda: figures.boosting_rounds(adaboost([0, 0], [-1, 1])),
        lambda: figures.labelled_graph(np.zeros((1, 1)), [1]),
        lambda: figures.labelled_graph(np.zeros((5, 5)), [1, 2, 3, 0, 0]),
        lambda: figures.convergence_plot(convergence(PATH, [1, 1, 2, 2])),
        lambda: figures.right_angle([1, 2, 4], pca([1, 2, 4], 1)),
    ],
)
def test_degenerate_inputs_are_drawn_alike_each_time(draw):
    assert pixels(draw()) == pixels(draw())
