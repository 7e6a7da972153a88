"""TARGET...: an index's folder, a Solr URL, or files and folders, which are synced into a cached index."""

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bothways.backends import is_url, without_credentials
from bothways.cli.output import note
from bothways.cli.settings import add_setting_arguments, settings_of
from bothways.cli.syncing import add_file_arguments, columns_of, existing_paths, filling, sync
from bothways.errors import DamagedIndexError, InputError, SettingsError

if TYPE_CHECKING:
    from bothways import Index


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    """This adds the settings' options too."""
    parser.add_argument("targets", nargs="+", metavar="TARGET", help="files and folders, an index, or a Solr URL")
    add_file_arguments(parser)
    add_setting_arguments(parser)


def open_target(arguments: argparse.Namespace, *, writable: bool = False) -> "Index":
    indexes = [target for target in arguments.targets if is_index(target)]
    shown = without_credentials(indexes[0]) if indexes else ""
    if indexes and len(arguments.targets) > 1:
        raise InputError(f"{shown} is an index, so it must be the only target. To add files: bothways index")
    if indexes and (columns := columns_of(arguments)):
        raise InputError(f"--{min(columns).replace('_', '-')} applies to files, and {shown} is an index")
    if indexes:
        from bothways import Index

        return Index(indexes[0], read_only=not writable, **settings_of(arguments))
    paths = existing_paths(arguments.targets)
    return open_cached(paths, settings_of(arguments), columns_of(arguments), lambda new: sync(new, paths, arguments))


def is_index(target: str) -> bool:
    if is_url(target) and not os.path.exists(target):
        return True
    from bothways.backends.local.folder import holds_index

    try:
        return holds_index(Path(os.path.expanduser(target)))
    except InputError:
        return False


def open_cached(
    sources: Sequence[Path], settings: Mapping[str, Any], variant: Mapping[str, Any], fill: Callable[["Index"], object]
) -> "Index":
    """The cached index of `sources`, once `fill` has brought it up to date. Each `variant` has its own."""
    from bothways.cli.cached import FREE_SETTINGS, CachedIndex
    from bothways.settings import Settings

    # Left out, these would be read back from whichever run built the index.
    settings = {name: getattr(Settings(), name) for name in FREE_SETTINGS} | dict(settings)

    def attempt() -> "Index":
        cached = CachedIndex.of(sources, {**settings, **variant})
        try:
            with filling(cached.location, settings) as index:
                fill(index)
                return index
        except (DamagedIndexError, SettingsError):
            cached.remove()
            raise
        finally:
            if cached.folder.exists() and not cached.location.exists():
                cached.remove()

    try:
        return attempt()
    except (DamagedIndexError, SettingsError) as error:  # it holds nothing that the sources do not
        note(f"building the cached index again: {error}")
        return attempt()
