"""Fits the weights with which the main content is found, to the pages that are not held out.

python -m benchmarks.extraction_fit FOLDER --manuals FOLDER... > crawler/pages/content/weights.json
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from benchmarks.extraction_data import read_cases, words_of
from crawler.pages.content import tree
from crawler.pages.content.boxes import Boxes
from crawler.pages.content.features import features_of
from crawler.pages.content.model import Weights
from crawler.pages.content.outline import outline_of
from crawler.pages.names import Name

UNITS, STEPS, BATCH, DECAY, DROPOUT = 32, 3000, 512, 3e-3, 0.25
RUN, MANUAL_PAGES = 4, 30


def boxes_in(html):
    body = tree.body_of(tree.parse(html))
    tree.clean(body)
    tree.remove_margins(body)
    return Boxes([outline_of(body)])


def labels_of(texts, truth):
    """The share of each text that is in the truth. A short one must be a line, or join another."""
    wanted = words_of(truth)
    runs = set(zip(*(wanted[at:] for at in range(RUN)), strict=False))
    lines = {tuple(words_of(line)) for line in truth.splitlines()}
    each = list(map(words_of, texts))
    words = [word for own in each for word in own]
    is_wanted = np.zeros(len(words))
    for at in range(len(words)):
        if tuple(words[at : at + RUN]) in runs:
            is_wanted[at : at + RUN] = 1
    shares = np.split(is_wanted, np.cumsum([len(own) for own in each])[:-1])
    return np.array(
        [
            1.0 if own and tuple(own) in lines else share.sum() / max(len(own), 1)
            for own, share in zip(each, shares, strict=True)
        ]
    )


def examples_of(case):
    """Features, labels, and weights by which each page counts about the same."""
    boxes = boxes_in(case["html"])
    if not len(rated := np.flatnonzero(boxes.sizes)):
        return None
    labels = labels_of([boxes.outlines[0].texts[box] for box in rated], case["text"])
    sizes = boxes.sizes[rated]
    if (sizes * labels).sum() < len(case["text"]) / 2:  # Its text is not in its HTML.
        return None
    shares = sizes / ((sizes * labels).sum() + sizes.sum() / 4)
    return features_of(boxes, rated), labels, shares


def manual_examples(folder):
    """Some pages of a manual that marks its main part. Half of them do not show that mark."""
    files = sorted(folder.rglob("*.html"))
    for number, path in enumerate(random.Random(0).sample(files, min(MANUAL_PAGES, len(files)))):
        boxes = boxes_in(path.read_text("utf-8", "replace"))
        is_main = boxes.inside(boxes.named(Name.MAIN))
        if number % 2:
            boxes.names &= ~Name.MAIN
        if is_main[rated := np.flatnonzero(boxes.sizes)].any():
            sizes = boxes.sizes[rated]
            yield features_of(boxes, rated), is_main[rated] * 1.0, sizes / sizes.sum()


def fit(examples):
    """Adam, on the cross-entropy. Dropout keeps it from leaning on any one feature."""
    features, labels, shares = map(np.concatenate, zip(*examples, strict=True))
    mean, chance = np.average(features, axis=0, weights=shares), np.random.default_rng(0)
    features = features - mean
    hidden = chance.normal(0, 0.1, (features.shape[1], UNITS))
    weights = Weights(hidden, np.zeros(UNITS), chance.normal(0, 0.1, UNITS), np.zeros(1))
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in weights]
    for step, rows in enumerate(
        chance.choice(len(labels), (STEPS, BATCH), p=shares / shares.sum())
    ):
        batch = features[rows] * (chance.random((BATCH, len(mean))) > DROPOUT) / (1 - DROPOUT)
        layer, errors = weights.layer(batch), (weights.chances(batch) - labels[rows]) / BATCH
        back = np.outer(errors, weights.output) * (layer > 0)
        slopes = (batch.T @ back, back.sum(axis=0), layer.T @ errors, errors.sum())
        for weight, slope, (first, second) in zip(weights, slopes, moments, strict=True):
            slope = slope + DECAY * weight
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            weight -= 0.01 * (1 - step / STEPS) * first / (np.sqrt(second) + 1e-8)
    return weights._replace(hidden_bias=weights.hidden_bias - mean @ weights.hidden)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--manuals", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    cases = [case for case in read_cases(options.folder) if not case["is_held_out"]]
    examples = list(filter(None, map(examples_of, cases)))
    weights = fit(examples + [each for path in options.manuals for each in manual_examples(path)])
    print(json.dumps({name: each.round(4).tolist() for name, each in weights._asdict().items()}))


if __name__ == "__main__":
    main()
