"""Which links waste a request: those that fail, edit or log in, and lists of what is known."""

import numpy as np

from crawler.strategies.content.messages import reward_for
from crawler.strategies.graph import Floats
from crawler.strategies.learned_facts import SLOTS, TERMS, TERMS_PER_LINK
from crawler.strategies.sparse import Matrix, ridge

PENALTY, LEAST_USE, RIDGE = 2.0, 0.01, 1.0
# So that a shape takes the blame for a wasted request, and not the title in its URL.
SHAPE_WEIGHT = 2
# A page with this much of the reward for new content is content, however short it is.
ENOUGH = 0.6


def content_of(pages: np.ndarray) -> Floats:
    """From 0 to 1 for each page's facts, by how much of its sample no earlier page had."""
    marks, weights = pages["marks"], pages["mark_weights"].astype(np.int64)
    _, kinds = np.unique(marks.ravel(), return_inverse=True)
    kinds, order = kinds.reshape(marks.shape), np.arange(len(pages))[:, None]
    first, originals = np.full(marks.size, len(pages)), pages["is_original"]
    np.minimum.at(first, kinds[originals], order[originals])
    new, total = (weights * (first[kinds] >= order)).sum(axis=1), weights.sum(axis=1)
    rewards = np.where(total, list(map(reward_for, new.tolist(), total.tolist())), 1)
    content: Floats = np.minimum(pages["worth"] * rewards / ENOUGH, 1)
    return content


def blame_for(facts: np.ndarray, waste: Floats) -> Floats:
    """For each slot, what it adds to the waste of links with these facts."""
    if not len(facts):
        return np.zeros(SLOTS)
    slots = facts[:, TERMS.start :]
    link, column = np.nonzero(slots)
    used = slots[link, column].astype(np.intp)
    return ridge(Matrix((len(facts), SLOTS), link, used, _weights_of(slots)[column]), waste, RIDGE)


def waste_of(facts: np.ndarray, blame: Floats) -> Floats:
    slots = facts[:, TERMS.start :]
    waste: Floats = np.clip(blame[slots] @ _weights_of(slots), 0, 1)
    return waste


def penalty_for(waste: Floats) -> Floats:
    penalty: Floats = PENALTY * np.log(np.maximum(1 - waste, LEAST_USE))
    return penalty


def _weights_of(slots: np.ndarray) -> Floats:
    return np.where(np.arange(slots.shape[1]) < TERMS_PER_LINK, 1.0, SHAPE_WEIGHT)
