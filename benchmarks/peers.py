"""The classifiers that a user could install instead, set up as their documentation suggests.

Each imports its library on use, so that neither is timed with the other's start-up.
"""

import string
import tempfile
from pathlib import Path

import numpy as np

# The quickest way in Python to lower-case and strip punctuation: a regular expression is three times slower.
_SPACES = str.maketrans(dict.fromkeys(string.punctuation + "\n\r", " "))


def fit_tfidf(texts, codes):
    """`codes` is (reports, targets). Several targets are 0/1."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    regression = LogisticRegression(C=10, max_iter=1000, class_weight="balanced")
    is_single = codes.shape[1] == 1
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=r"\w+"),
        regression if is_single else OneVsRestClassifier(regression),
    )
    return pipeline.fit(texts, codes[:, 0] if is_single else codes)


class FastText:
    def __init__(self, texts, codes, threads=1):
        import fasttext

        self.targets = codes.shape[1]
        names = [row if self.targets == 1 else [*np.flatnonzero(row), self.targets] for row in codes]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            lines = (
                " ".join(f"__label__{name} " for name in own) + text
                for own, text in zip(names, clean(texts), strict=True)
            )
            path.write_text("\n".join(lines), encoding="utf-8")
            self.model = fasttext.train_supervised(
                str(path),
                loss="softmax" if self.targets == 1 else "ova",
                epoch=50,
                lr=0.5 if self.targets == 1 else 1.0,
                dim=50,
                wordNgrams=2,
                bucket=200_000,
                thread=threads,
                verbose=0,
            )

    def predict_proba(self, texts):
        return self.model.predict(clean(texts), k=-1)

    def predict(self, texts):
        found, _ = self.model.predict(
            clean(texts), **({} if self.targets == 1 else {"k": -1, "threshold": 0.5})
        )
        numbers = [[int(name.removeprefix("__label__")) for name in names] for names in found]
        return np.array(
            numbers if self.targets == 1 else [np.isin(range(self.targets), own) for own in numbers]
        )


def clean(texts):
    return [text.lower().translate(_SPACES) for text in texts]
