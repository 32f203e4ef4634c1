"""The peer of the SVM cases: scikit-learn's grid search."""

import numpy as np
from sklearn.metrics import make_scorer, zero_one_loss
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from peer import Answer, Array, timed


def grid(train: Array, labels: Array, folds: Array, candidates: Array, chosen: Array, test: Array) -> Answer:
    """Scores each row (log2 C, log2 gamma) of `candidates` on `folds`; then, untimed, predicts `test` at `chosen`."""
    classes, split = labels.astype(int), PredefinedSplit(folds.astype(int))
    points = [{"C": [c], "gamma": [gamma]} for c, gamma in np.exp2(candidates)]
    search = GridSearchCV(SVC(), points, cv=split, scoring=make_scorer(zero_one_loss, normalize=False), refit=False)
    timed(lambda: search.fit(train, classes))
    mistakes = np.rint(search.cv_results_["mean_test_score"] * split.get_n_splits())
    c, gamma = np.exp2(chosen)
    predicted = SVC(C=c, gamma=gamma).fit(train, classes).predict(test)
    return {"mistakes": mistakes, "predicted": predicted}
