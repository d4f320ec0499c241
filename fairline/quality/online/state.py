"""A monitor as bytes. River's models can only be pickled, so loading admits nothing but the classes that they need."""

import io
import pickle
import zlib
from typing import Any

from river.__version__ import __version__ as river_version

_FORMAT = 2  # raise it when an attribute of a stored class changes
_OURS = "fairline.quality.online"
_ALLOWED = {
    f"{_OURS}.checks": {"Checks"},
    f"{_OURS}.column": {"Column"},
    f"{_OURS}.drift": {"DriftDetector", "_Windows"},
    f"{_OURS}.metrics": {"Schedule", "Spread", "Tally"},
    f"{_OURS}.monitor": {"Monitor", "_Sensor"},
    f"{_OURS}.outliers": {"OutlierScorer"},
    "collections": {"defaultdict", "deque"},
    "random": {"Random"},
    "river._river_rust.stats": {"RsGaussian", "RsMean", "RsQuantile", "RsRollingQuantile"},
    "river._river_rust.vectordict": {"VectorDict", "euclidean_distance_dict", "euclidean_distance_tuple"},
    "river.anomaly.gaussian": {"GaussianScorer"},
    "river.anomaly.hst": {"HalfSpaceTrees", "_default_limits"},
    "river.anomaly.lof": {"LocalOutlierFactor"},
    "river.anomaly.sad": {"StandardAbsoluteDeviation"},
    "river.anomaly.svm": {"OneClassSVM"},
    "river.neighbors.lazy": {"LazySearch"},
    "river.optim.initializers": {"Zeros"},
    "river.optim.losses": {"Hinge"},
    "river.optim.schedulers": {"Constant"},
    "river.optim.sgd": {"SGD"},
    "river.proba.gaussian": {"Gaussian"},
    "river.stats.mean": {"Mean"},
    "river.stats.quantile": {"Quantile", "RollingQuantile"},
    "river.stats.var": {"Var"},
    "river.tree.padded": {"PaddedBranch", "PaddedLeaf"},
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _ALLOWED.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is not allowed")
        return super().find_class(module, name)


def dump(value: object) -> bytes:
    body = pickle.dumps(value, protocol=5)
    return b"\n".join([_version(), _checksum(body), body])


def load(data: bytes) -> object:
    try:
        version, checksum, body = bytes(data).split(b"\n", 2)
        if version != _version():
            raise ValueError("another version of Fairline or river wrote it")
        if checksum != _checksum(body):
            raise ValueError("it is damaged")
        return _Unpickler(io.BytesIO(body)).load()
    except Exception as error:  # unpickling can raise anything
        raise ValueError(f"The state of the checks cannot be read: {error}") from error


def _version() -> bytes:
    return f"checks {_FORMAT}, river {river_version}".encode()


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)
