"""Find a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import os
import sys
from pathlib import Path

from bothways.errors import ModelError, UnknownModelError

DESCRIPTION_FILES = ["config.json", "modules.json", "sentence_bert_config.json", "tokenizer.json",
                     "tokenizer_config.json", "config_sentence_transformers.json", "*_Pooling/config.json"]  # fmt: skip
TIMEOUT = 30
RENAMED = {"cross-encoder/ms-marco-MiniLM-L-6-v2": "cross-encoder/ms-marco-MiniLM-L6-v2"}


def full_name(name: str | Path, owner: str) -> str:
    """A folder's absolute path, or a hub name with `owner` in front if it had none."""
    if not isinstance(name, str | Path):
        raise UnknownModelError(f"A model is named by a string or a path, not {name!r:.80}")
    folder = Path(os.path.expanduser(name))
    if isinstance(name, Path) or folder.is_absolute() or name.startswith(".") or (folder / "config.json").is_file():
        return str(folder.resolve())
    name = name if "/" in name else f"{owner}/{name}"
    return RENAMED.get(name, name)


def is_folder(name: str) -> bool:
    return Path(name).is_absolute()


def fetch(name: str, revision: str | None, files: list[str], needed: list[str]) -> Path:
    """A folder with all of `files` that the model has.

    Another library may have cached only some of them. So with no network, the cache has to know each of `needed`.
    """
    if is_folder(name):
        if not (Path(name) / "config.json").is_file():
            raise UnknownModelError(f"Unknown model {name!r}: there is no folder of that name with a config.json")
        return Path(name)
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    cached = []
    try:
        cached = [hub.try_to_load_from_cache(name, file, revision=revision) for file in needed]
        hub.model_info(name, revision=revision, timeout=TIMEOUT)  # a download would fall back on the cache in silence
        if not all(cached):
            print(f"bothways: downloading {name} ({needed[0]}); this happens once", file=sys.stderr)
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=files))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        if cached and all(cached) and isinstance(cached[0], str):
            return Path(cached[0]).parents[needed[0].count("/")]
        refused = isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404)
        if refused or isinstance(error, HFValidationError):
            raise UnknownModelError(
                f"Unknown model {name!r}: it is not a folder, and huggingface.co has no such model open to you"
            ) from error
        raise ModelError(
            f"Cannot download {name!r} ({type(error).__name__}). Its first use needs a network connection "
            "to huggingface.co; without one, pass a model folder, or encoder=None for keyword search"
        ) from error
