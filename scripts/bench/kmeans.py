"""The peer of the k-means cases: scikit-learn's `KMeans`, with as many starts."""

from sklearn.cluster import KMeans

from peer import Answer, Array, timed


def fit(features: Array, clusters: Array) -> Answer:
    """Times the best of 20 starts, and gives its objective."""
    _, model = timed(lambda: KMeans(int(clusters), n_init=20, random_state=1).fit(features))
    return {"inertia": model.inertia_}
