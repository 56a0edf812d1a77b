"""Loading a Hugging Face encoder, from the hub or a folder. It runs here: no report is sent anywhere."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError

from radsift.core.errors import EncoderError, InputError
from radsift.core.extras import import_extra

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


class Encoder(NamedTuple):
    """A transformers tokenizer, and its model in 32-bit floats and evaluation mode."""

    tokenizer: Any
    model: Any


class _NoTokenizerError(Exception):
    """As after a download that was cut short."""


class _UnusableError(Exception):
    """The encoder is here, and fetching it again would not help."""


def load_encoder(name: str, extra: str = "neural", revision: str | None = None) -> Encoder:
    """A fresh copy of the encoder. No code of the model's own is run. `extra` is the one to advise.

    The hub is asked only for an encoder that is not whole on this computer.
    """
    import_extra("torch", extra, "Using an encoder")
    transformers = import_extra("transformers", extra, "Using an encoder")
    _keep_private()
    is_folder = Path(name).expanduser().is_dir()
    with _quiet(transformers.logging):
        try:
            if not is_folder:
                with suppress(OSError, ValueError, _NoTokenizerError):
                    return _load(name, revision, stays_here=True)
            return _load(name, revision, stays_here=is_folder or not _hub_answers(name))
        except _UnusableError as error:
            raise InputError(f"The encoder {name!r} {error}") from None
        except (OSError, ValueError, RuntimeError, SafetensorError, _NoTokenizerError) as error:
            raise EncoderError(_explain(name, is_folder, error)) from None


def _load(name: str, revision: str | None, stays_here: bool) -> Encoder:
    import torch
    from transformers import AutoModel, AutoTokenizer

    folder = Path(name).expanduser()
    source = str(folder) if folder.is_dir() else name
    shared: dict[str, Any] = {
        "trust_remote_code": False,
        "revision": revision,
        "local_files_only": stays_here,
    }
    # Where peft is installed, its search for an adapter has a setting of its own.
    adapter = {"local_files_only": stays_here}
    model, found = AutoModel.from_pretrained(
        source, dtype=torch.float32, adapter_kwargs=adapter, output_loading_info=True, **shared
    )
    tokenizer = AutoTokenizer.from_pretrained(source, **shared)
    # Without its files, a tokenizer is made that knows no words.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise _NoTokenizerError
    if model.config.is_encoder_decoder or tokenizer.pad_token is None:
        raise _UnusableError(f"is not a text encoder of BERT's kind. Try {DEFAULT_ENCODER}.")
    # The pooler is never used, and masked language models are published without one.
    if missing := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
        raise _UnusableError(
            f"lacks {len(missing):,} of its weights, such as {missing[0]}, which would be random. "
            "Copy it again, with the config.json that belongs to it."
        )
    return Encoder(tokenizer, model.eval())


def _keep_private() -> None:
    """No telemetry, and no request that the hub convert old weights, which is sent even for cached ones."""
    from huggingface_hub import constants

    # Its environment variable is read at import, which may be long past.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"


def cached_revision(name: str) -> str | None:
    """The commit of a downloaded encoder that was last fetched. None for a folder."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).expanduser().is_dir():
        return None
    weights = (try_to_load_from_cache(name, file) for file in _WEIGHT_FILES)
    return next((Path(path).parent.name for path in weights if isinstance(path, str)), None)


def _hub_answers(name: str) -> bool:
    """Many hospital computers cannot reach it, which transformers takes most of a minute to accept."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except (HfHubHTTPError, HFValidationError):
        return True
    except Exception:
        return False
    return True


def _explain(name: str, is_folder: bool, error: Exception) -> str:
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, RepositoryNotFoundError

    cause = error.__cause__ or error.__context__
    if isinstance(error, _NoTokenizerError):
        return f"The encoder {name!r} has no tokenizer files, such as tokenizer.json or vocab.txt."
    if is_folder:
        return f"The folder {name} holds no usable encoder. It needs config.json, weights and a tokenizer."
    if isinstance(cause, HFValidationError | RepositoryNotFoundError):
        return f"{name!r} is neither a folder nor a model open to you on Hugging Face. Check its spelling."
    if isinstance(cause, LocalEntryNotFoundError):
        return (
            f"The encoder {name!r} is not on this computer, and Hugging Face cannot be reached or will not "
            "serve it. Check its spelling, or download it elsewhere and name its folder."
        )
    return f"The encoder {name!r} cannot be loaded ({type(error).__name__}). Try {DEFAULT_ENCODER}."


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Keep transformers' bars and its table of unused weights out of radsift's output."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
