"""How likely each box's text is to be content: a network with one hidden layer.

`benchmarks/extraction_fit.py` fits it. Jobs store digests of the content that it finds, so other
weights need a new edition in `substance_draft.py`.
"""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from crawler.pages.content.boxes import Boxes, Numbers
from crawler.pages.content.features import features_of


class Weights(NamedTuple):
    hidden: Numbers
    hidden_bias: Numbers
    output: Numbers
    output_bias: Numbers

    def layer(self, features: Numbers) -> Numbers:
        # Not `@`: its threads would spin between pages, and double the CPU time of each.
        sums: Numbers = np.einsum("fu,bf->ub", self.hidden, features).T
        return np.maximum(sums + self.hidden_bias, 0)

    def chances(self, features: Numbers) -> Numbers:
        odds = np.einsum("bu,u->b", self.layer(features), self.output) + self.output_bias
        chances: Numbers = (1 + np.tanh(odds / 2)) / 2
        return chances


def chances_of(boxes: Boxes) -> Numbers:
    """0 for a box with no text of its own."""
    chances, rated = np.zeros(len(boxes.sizes)), boxes.sizes.nonzero()[0]
    chances[rated] = _weights().chances(features_of(boxes, rated))
    return chances


@cache
def _weights() -> Weights:
    stored = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return Weights(*(np.array(stored[name], np.float32) for name in Weights._fields))
