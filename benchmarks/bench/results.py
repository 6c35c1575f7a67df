"""The runs of each trial, kept in a JSON file from one invocation to the next."""

import json
import statistics
from collections import defaultdict


class Results:
    def __init__(self, file):
        self._file, self._renewed = file, set()
        self.runs = json.loads(file.read_text()) if file.exists() else {}

    def add(self, trial, figures):
        """A trial's first new run replaces its old ones, which may be of other code."""
        kept = self.runs[trial] if trial in self._renewed else []
        self.runs[trial] = [*kept, figures]
        self._renewed.add(trial)
        self._file.parent.mkdir(parents=True, exist_ok=True)
        draft = self._file.with_suffix(".part")
        draft.write_text(json.dumps(self.runs, indent=1))
        draft.replace(self._file)

    def values(self, trial, figure="rate"):
        return [run[figure] for run in self.runs[trial]]

    def median(self, trial, figure="rate"):
        return statistics.median(self.values(trial, figure))

    def disagreements(self):
        """A line for each set of pages, on every site where the runs fetched different ones."""
        sites = defaultdict(lambda: defaultdict(dict))
        for trial, runs in self.runs.items():
            for run in runs:
                sites[trial.split("/")[0]][run["digest"]][trial] = run
        for sets in sites.values():
            for trials in sets.values() if len(sets) > 1 else ():
                run = next(iter(trials.values()))
                missed = ", ".join(run["missed"]) or "none"
                yield f"{', '.join(trials)}: {run['pages']:,} pages; the first missed: {missed}"
