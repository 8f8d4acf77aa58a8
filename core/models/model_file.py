"""The model file: a zip of `model.json` and the numbers that it refers to. No code is stored.

Class and field names are the format. To change one, raise `FORMAT_VERSION` and migrate the
older manifests in `load_model`.
"""

from __future__ import annotations

import dataclasses
import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..common.errors import InputError, require
from ..common.version import product_version
from ..settings.fitting import FitOptions
from .domain import Domain
from .model import Model
from .predictor import Predictor
from .registry import METHODS, method_named
from .saved import SavedModel
from .scales import Scale

FORMAT = "habitatmc-model"
FORMAT_VERSION = 1


def save_model(saved: SavedModel, path: str | Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("arrays.bin", "w", force_zip64=True) as arrays:
            content = _Writer(arrays).encode(saved)
        header = {"format": FORMAT, "version": FORMAT_VERSION, "written_by": product_version()}
        archive.writestr("model.json", json.dumps({**header, "content": content}))


def load_model(path: str | Path) -> SavedModel:
    require(Path(path).is_file(), f"The model file {path} does not exist.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("model.json"))
            require(manifest["format"] == FORMAT, f"{path} is not a Habitat Monte Carlo model.")
            require(
                manifest["version"] <= FORMAT_VERSION,
                f"The model file {path} was saved by a newer release (format "
                f"{manifest['version']}); update Habitat Monte Carlo to open it.",
            )
            saved = _Reader(archive.read("arrays.bin")).decode(manifest["content"])
        for model in (saved.model, *saved.iterations):
            model.predictor.check(model.domain)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        NotImplementedError,
    ) as error:
        raise InputError(f"{path} is damaged, or is not a model file ({error}).") from error
    return saved


class _Writer:
    def __init__(self, arrays: IO[bytes]) -> None:
        self._arrays = arrays
        self._offset = 0
        self._has_domain = False

    def encode(self, value: Any) -> Any:
        if isinstance(value, Domain):
            if self._has_domain:
                return {"same": "Domain"}
            self._has_domain = True
        if dataclasses.is_dataclass(value):
            fields = {
                f.name: self.encode(getattr(value, f.name)) for f in dataclasses.fields(value)
            }
            return {"type": type(value).__name__, "fields": fields}
        if isinstance(value, np.ndarray):
            value = np.ascontiguousarray(value)
            entry = {"array": value.dtype.str, "shape": value.shape, "offset": self._offset}
            self._offset += self._arrays.write(value.tobytes() + bytes(-value.nbytes % 8))
            return entry
        if isinstance(value, dict):
            return {"items": [[self.encode(k), self.encode(v)] for k, v in value.items()]}
        if isinstance(value, tuple | list):
            return [self.encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value


class _Reader:
    def __init__(self, arrays: bytes) -> None:
        self._arrays = bytearray(arrays)
        self._types = _stored_types()
        self._domain: Domain | None = None

    def decode(self, entry: Any) -> Any:
        if isinstance(entry, list):
            return tuple(map(self.decode, entry))
        if not isinstance(entry, dict):
            return entry
        if "array" in entry:
            count = math.prod(entry["shape"])
            flat = np.frombuffer(self._arrays, np.dtype(entry["array"]), count, entry["offset"])
            return flat.reshape(entry["shape"])
        if "items" in entry:
            return dict(self.decode(entry["items"]))
        if "same" in entry:
            return self._domain
        value = self._types[entry["type"]](
            **{k: self.decode(v) for k, v in entry["fields"].items()}
        )
        if isinstance(value, Domain):
            self._domain = value
        return value


def _stored_types() -> dict[str, type]:
    for name in METHODS:
        method_named(name)
    types: list[type] = [SavedModel, Model, Domain, Scale, FitOptions, Predictor]
    for kind in types:
        types.extend(kind.__subclasses__() if issubclass(kind, Predictor) else ())
    return {kind.__name__: kind for kind in types}
