import pytest

from crawler.pages.lockstep import alone, in_lockstep, map_in_lockstep, together


def work(name, steps, log, error=None):
    for step in range(steps):
        log.append(f"{name}{step}")
        yield
    if error:
        raise error
    return name


def test_each_step_is_taken_for_all_before_the_next_and_a_failure_is_its_own():
    log = []
    works = [work("a", 3, log), work("b", 1, log, ValueError()), work("c", 0, log)]
    assert in_lockstep([*works, work("d", 2, log)]) == ["a", None, "c", "d"]
    assert log == ["a0", "b0", "d0", "a1", "d1", "a2"]


def test_work_that_is_done_alone_raises():
    assert alone(work("a", 2, [])) == "a"
    with pytest.raises(KeyError):
        alone(work("a", 2, [], KeyError()))


def test_a_step_together_is_one_call_and_its_failure_only_that_of_the_cause():
    calls = []

    def inverses(numbers):
        calls.append(numbers)
        return [1 / number for number in numbers]

    def inverse(number):
        return together(inverses, number)

    assert map_in_lockstep(inverse, [1, 2, 4]) == [1, 0.5, 0.25] and calls == [[1, 2, 4]]
    assert in_lockstep(map(inverse, [1, 0, 4])) == [1, None, 0.25]
    with pytest.raises(ZeroDivisionError):
        map_in_lockstep(inverse, [1, 0, 4])
