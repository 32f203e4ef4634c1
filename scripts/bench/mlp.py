"""The peer of the MLP cases: scikit-learn's perceptron, from a given start."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from peer import Answer, Array, timed


def fit(
    train: Array,
    labels: Array,
    test: Array,
    hidden_weights: Array,
    hidden_biases: Array,
    output_weights: Array,
    output_biases: Array,
    early: Array,
) -> Answer:
    """Times a whole fit; then, untimed, predicts `test` and finds the loss after `early` steps."""
    warnings.simplefilter("ignore", ConvergenceWarning)

    def trained(iterations: int) -> MLPClassifier:
        model = MLPClassifier(solver="lbfgs", max_iter=iterations)
        layers = iter([(hidden_weights.copy(), hidden_biases.copy()), (output_weights.copy(), output_biases.copy())])
        # No public parameter takes a start.
        model._init_coef = lambda *_: next(layers)
        return model.fit(train, labels.astype(int))

    _, model = timed(lambda: trained(200))
    return {
        "iterations": model.n_iter_,
        "predicted": model.predict(test),
        "early_loss": trained(int(early)).loss_,
    }
