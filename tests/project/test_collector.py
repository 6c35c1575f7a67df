"""A crawl's use of the garbage collector leaves the rest of the program alone."""

import sys

PROGRAM = """
import gc
from crawler import collector

gc.set_threshold({threshold})
collector.note_starting()
collector.note_started()
print(gc.get_threshold()[0], gc.get_freeze_count() > 0)
collector.note_stopped()
print(gc.get_freeze_count())
"""


def test_nothing_stays_frozen_and_a_programs_threshold_stands(bench):
    for threshold, during in ((700, "10000 True"), (1234, "1234 False")):
        program = bench.run(sys.executable, "-c", PROGRAM.format(threshold=threshold))
        assert program.succeeds().log == f"{during}\n0\n"
