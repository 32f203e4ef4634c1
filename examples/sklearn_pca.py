"""Your own method as a row of a table: here, scikit-learn's PCA.

`ntd run examples/own-method.toml` starts this program once for each noise pattern and seed.
"""

import argparse

import numpy as np
from sklearn.decomposition import PCA


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="the corrupted training images, n x height x width")
    parser.add_argument("test", help="the clean test images")
    parser.add_argument("train_features", help="where to save a row for each training image")
    parser.add_argument("test_features", help="where to save a row for each test image")
    parser.add_argument("--components", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    train, test = np.load(arguments.train), np.load(arguments.test)
    train, test = train.reshape(len(train), -1), test.reshape(len(test), -1)
    pca = PCA(arguments.components, random_state=arguments.seed).fit(train)
    np.save(arguments.train_features, pca.transform(train))
    np.save(arguments.test_features, pca.transform(test))


if __name__ == "__main__":
    main()
