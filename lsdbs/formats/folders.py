"""An output that has a file for each query or sample."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lsdbs.errors import UsageError
from lsdbs.formats.files import COMPRESSED, STANDARD, UNDECODABLE, PathLike, writing
from lsdbs.formats.headers import accession
from lsdbs.formats.outputs import is_stream, refuse_overwriting, temporary_beside, write_text

# Given a query's title, starts its file, and returns what adds text to that.
Starter = Callable[[str], Callable[[str], object]]

_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]|^[.-]")
_LONGEST_NAME = 200


def anchor(path: PathLike, ending: str) -> PathLike:
    """What the lock, draft and checkpoint go beside. A folder's parent may be read-only."""
    return Path(path, f"lsdbs{ending}") if path != STANDARD and Path(path).is_dir() else path


@contextmanager
def file_for_each(
    path: PathLike, queries: int, ending: str, inputs: Sequence[PathLike] = ()
) -> Iterator[Starter]:
    """`path` is the file of a lone query, unless it is plainly a folder.

    In a folder, the files appear when all are whole. Others that are there stay.
    """
    is_folder = path != STANDARD and (Path(path).is_dir() or os.fspath(path).endswith(os.sep))
    if queries == 1 and not is_folder:
        with write_text(path) as file:
            yield lambda title: file.write
        return
    if is_stream(path) or Path(path).is_file() or Path(path).suffix.lower() in COMPRESSED:
        raise UsageError(
            f"each of the {queries:,} queries gets a file ({ending}), so name a folder, not {path}"
        )
    with whole_folder(path, ending, inputs) as folder:
        yield lambda title: folder.start(accession(title))[1]


@contextmanager
def whole_folder(path: PathLike, ending: str, inputs: Sequence[PathLike]) -> Iterator["Folder"]:
    folder = Folder(path, ending, inputs)
    try:
        yield folder
        folder.publish()
    finally:
        shutil.rmtree(folder.draft, ignore_errors=True)


class Folder:
    def __init__(self, path: PathLike, ending: str, inputs: Sequence[PathLike]) -> None:
        self._path, self._ending = path, ending
        self._inputs = {Path(each).resolve() for each in inputs}
        self._uses: dict[str, int] = {}  # of each name, in lower case as some file systems see it
        with writing(path):
            self._target = Path(path).resolve()
            self.draft = temporary_beside(Path(anchor(self._target, ending)))
            self.draft.mkdir()

    def start(self, wanted: str, ending: str = "") -> tuple[str, Callable[[str], None]]:
        """The name of a new file, as near the wanted one as is safe, and what adds text to it."""
        name = stem = _UNSAFE.sub("_", wanted)[:_LONGEST_NAME]
        while name.lower() in self._uses:
            self._uses[stem.lower()] += 1
            name = f"{stem}_{self._uses[stem.lower()]}"
        self._uses[name.lower()] = 1
        name += ending or self._ending
        if self._target / name in self._inputs:
            refuse_overwriting(Path(self._path, name), [self._target / name])

        def add(text: str) -> None:
            with (
                writing(self._path),
                (self.draft / name).open("a", encoding="utf-8", errors=UNDECODABLE) as file,
            ):
                file.write(text)

        add("")
        return name, add

    def publish(self) -> None:
        with writing(self._path):
            if not self._target.exists():
                self.draft.rename(self._target)
                return
            for file in list(self.draft.iterdir()):
                file.replace(self._target / file.name)
