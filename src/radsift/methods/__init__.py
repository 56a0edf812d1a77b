"""The learned methods, by name. Each is imported only when it is used."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from radsift.core.errors import InputError
from radsift.methods.base import Method, Options

_METHODS = {
    "evidence": "evidence.Evidence",
    "bow": "counts.BagOfWords",
    "tfidf": "counts.TfIdf",
    "embedding": "embedding.Embedding",
    "sgmoe": "sgmoe.Sgmoe",
    "encoder": "sgmoe.Encoder",
    "lstm": "sgmoe.lstm.Lstm",
    "kbmwe": "word_vectors.KbMwe",
    "glove": "word_vectors.GloVe",
    "cbow": "word_vectors.Cbow",
    "skipgram": "word_vectors.SkipGram",
    "fasttext": "word_vectors.FastText",
    "keyterms": "keyterms.KeyTerms",
    "auto": "blend.Blend",
}
METHOD_NAMES = tuple(_METHODS)


def method_named(name: str) -> type[Method]:
    if name not in _METHODS:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(_METHODS)}.")
    module, _, attribute = _METHODS[name].rpartition(".")
    method: type[Method] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return method


def share_options(names: Sequence[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Give each method the settings that it knows. One that none of them knows goes to all, to be refused."""
    if not names:
        raise InputError(f"Name at least one method: {', '.join(_METHODS)}.")
    known = {name: set(method_named(name).options_type.model_fields) for name in names}
    unknown = set(settings).difference(*known.values())
    return {
        name: {key: settings[key] for key in settings if key in own | unknown} for name, own in known.items()
    }


def parse_options(name: str, settings: Mapping[str, Any]) -> Options:
    options_type = method_named(name).options_type
    try:
        return options_type(**settings)
    except ValidationError as error:
        mistake = error.errors()[0]
        key = mistake["loc"][0]
        if mistake["type"] == "extra_forbidden":
            known = ", ".join(options_type.model_fields)
            raise InputError(f"Method {name!r} has no option {key!r}. It has: {known}.") from None
        raise InputError(f"Option {key!r} of method {name!r}: {mistake['msg']}.") from None
