"""Opening the encoder that a model was trained on, and no other. A model holds its name, not its weights."""

import os
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from radsift.core.arrays import Arrays
from radsift.core.errors import InputError, ModelError
from radsift.embeddings.encoders import cached_revision, load_encoder

if TYPE_CHECKING:
    from radsift.embeddings.backbone import Backbone

DIGEST, _REVISION = "encoder.digest", "encoder.revision"


def _found_from_anywhere(given: object) -> object:
    if not isinstance(given, str | os.PathLike) or not given:
        return given
    folder = os.path.realpath(os.path.expanduser(given))  # noqa: PTH111
    return folder if os.path.isdir(folder) else os.fspath(given)  # noqa: PTH112


EncoderName = Annotated[str, BeforeValidator(_found_from_anywhere), Field(min_length=1)]
"""A Hugging Face name, or a folder's whole path."""


def open_backbone(name: str, precision: str, arrays: Arrays) -> "Backbone":
    """A new model's `arrays` gain the encoder's identity; a trained one's must match it."""
    from radsift.embeddings.backbone import Backbone
    from radsift.embeddings.devices import pick_device, pick_dtype

    expected, device = _text(arrays, DIGEST), pick_device()
    remedy = "Set RADSIFT_ENCODER to a folder that holds the one it was trained with."
    if expected:
        name = os.environ.get("RADSIFT_ENCODER") or name
    try:
        encoder = load_encoder(name, revision=_text(arrays, _REVISION) or None)
    except InputError as error:
        if expected:
            raise ModelError(f"This model needs its encoder. {error} {remedy}") from None
        raise
    backbone = Backbone(name, encoder, is_new=not expected)
    if expected not in ("", backbone.digest):
        raise ModelError(f"The encoder {name!r} has other weights than this model's had. {remedy}")
    if not expected:
        for key, text in ((DIGEST, backbone.digest), (_REVISION, cached_revision(name) or "")):
            arrays[key] = np.array(list(text.encode()), dtype=np.uint8)
    backbone.move(device, pick_dtype(device, precision))
    return backbone


def encoder_facts(name: str, arrays: Arrays) -> dict[str, str | int | float]:
    return {"encoder": name, "encoder revision": _text(arrays, _REVISION) or "none: a local folder"}


def _text(arrays: Arrays, key: str) -> str:
    return arrays[key].tobytes().decode() if key in arrays else ""
