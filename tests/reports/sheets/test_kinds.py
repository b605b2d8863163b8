from pytest import approx

PATH = "kind = 'propagation'\nedges = [[1, 2], [2, 3], [3, 4], [4, 5]]\n"


def test_boosting_follows_a_textbook_run(solve):
    values, words = solve(
        f"kind = 'boosting'\nx = {list(range(10))}\ny = [1, 1, 1, -1,"
        " -1, -1, 1, 1, 1, -1]\nshow = ['*', 'fewest']"
    )
    assert values["alphas"] == approx([0.423649, 0.649641, 0.752039], abs=1e-6)
    assert "no fewer than 3 rounds" in words


def test_boosting_says_when_a_stump_is_perfect_or_none_helps(solve):
    show = "\nshow = ['first-round', 'rounds', 'fewest']"
    values, words = solve("kind = 'boosting'\nx = [0, 1, 2]\ny = [1, 1, -1]" + show)
    assert values["risen"] == [] and "no weight rises" in words and "decides alone" in words
    values, words = solve(
        "kind = 'boosting'\nx = [[0, 0], [0, 1], [1, 0], [1, 1]]\ny = [1, -1, -1, 1]" + show
    )
    assert values["rounds"] == 0 and words.count("none can help") == 1


def test_propagation_changes_with_delta_and_names_ties(solve):
    values, words = solve(PATH + "labels = { 1 = 1, 5 = 2 }")
    assert values["limit"][1][0] == approx(5 / 6)
    assert r"tie at \(\{3\}\)" in words or r"tie at $\{3\}$" in words
    changed, words = solve(PATH + "labels = { 1 = 1, 5 = 2 }\ndelta = 0.25")
    assert changed["limit"][1][0] != approx(5 / 6) and "0.25" in words


def test_propagation_names_nodes_that_no_label_reaches(solve):
    values, words = solve(PATH + "nodes = 6\nlabels = { 1 = 1, 4 = 2 }")
    assert values["classes"] == [1, 1, 2, 2, 2, 0] and values["limit"][5] == []
    assert r"No label reaches $\{6\}$" in words


def test_the_winning_test_follows_the_counts(solve):
    tests = "kind = 'information'\ntests = {{ A = {}, B = {} }}"
    pure, mixed = [[4, 0], [0, 4]], [[3, 1], [1, 3]]
    assert "**A gains more information**:" in solve(tests.format(pure, mixed))[1]
    assert "**B gains more information**:" in solve(tests.format(mixed, pure))[1]
    values, words = solve(tests.format(pure, pure))
    assert values["gains"] == approx([1, 1]) and "A and B tie" in words


def test_a_fit_from_a_file_reproduces_hasselblad(solve, tmp_path):
    days = [162, 267, 271, 185, 111, 61, 27, 8, 3, 1]
    (tmp_path / "deaths.csv").write_text("x,days\n" + "".join(f"{x},{n}\n" for x, n in enumerate(days)))
    values, words = solve(
        "kind = 'fit'\nmodel = 'poisson'\ndata = 'deaths.csv'\nweights = 'days'\ncomponents = 2"
    )
    assert sorted(values["lambda"]) == approx([1.2560951, 2.6634044], abs=1e-3)
    assert "-1989.9459" in words


def test_a_model_can_be_written_in_the_sheet_and_in_its_letters(solve):
    _, words = solve(r"""kind = 'em'
notation = { responsibility = 'w_{ik}' }
model = { data = ['x_i \in (0, 1)'], parameters = ['a_k \in (0, \infty)'], density = 'a_k x_i^{a_k - 1}' }""")
    assert "w_{ik}" in words and "r_{ik}" not in words


def test_names_in_the_text_are_filled_from_the_data_and_the_solution(solve):
    _, words = solve("""kind = 'information'
tests = { A = [[4, 0], [0, 4]] }
statement = 'Of <<examples>>, $n = <<examples>>$.'
solution = 'It gains <<gains[1]>>.'""")
    assert r"Of $8$, \(n = {8}\)." in words and "It gains $1$." in words and "not checked by machine" in words
