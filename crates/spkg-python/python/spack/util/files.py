"""Single files, folders and paths."""

from __future__ import annotations

import contextlib
import glob
import os
import pathlib
import shutil
from collections.abc import Iterator
from typing import Union

Path = Union[str, "os.PathLike[str]"]


def join_path(prefix: object, *args: object) -> str:
    """Joins anything that can be spelled as a path, such as a version."""
    return os.path.join(str(prefix), *map(str, args))


def ancestor(dir: Path, n: int = 1) -> str:
    """The folder `n` levels up."""
    return os.path.abspath(os.path.join(dir, *[os.pardir] * n))


def path_contains_subdirectory(path: Path, root: Path) -> bool:
    """Whether `path` is `root` or lies below it."""
    return pathlib.PurePath(os.path.abspath(path)).is_relative_to(os.path.abspath(root))


def can_access(file_name: Path) -> bool:
    """Whether the file can be both read and written."""
    return os.access(file_name, os.R_OK | os.W_OK)


def is_exe(path: Path) -> bool:
    return os.access(path, os.X_OK) and os.path.isfile(path)


def has_shebang(path: Path) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(2) == b"#!"
    return False


def set_executable(path: Path) -> None:
    """Lets whoever may read the file run it."""
    mode = os.stat(path).st_mode
    os.chmod(path, mode | (mode & 0o444) >> 2)


def set_install_permissions(path: Path) -> None:
    """Makes a folder 755 and a file 644. A link is left alone."""
    if not os.path.islink(path):
        os.chmod(path, 0o755 if os.path.isdir(path) else 0o644)


def mkdirp(
    *paths: Path,
    mode: int | None = None,
    group: str | int | None = None,
    default_perms: str | None = None,
) -> None:
    """Makes folders and their parents. Each that is new gets the mode and the group.

    With `default_perms="parents"`, new parents get the mode of the folder that they are made in.
    """
    for path in paths:
        folder = pathlib.Path(path).absolute()
        new = [step for step in (folder, *folder.parents) if not step.exists()]
        os.makedirs(path, exist_ok=True)
        for step in reversed(new):
            if default_perms == "parents" and step != folder:
                shutil.copymode(step.parent, step)
                continue
            if group is not None:
                shutil.chown(step, group=group)
            if mode is not None:
                step.chmod(mode)


def touch(path: Path) -> None:
    pathlib.Path(path).touch()


def force_remove(*paths: Path) -> None:
    """Removes files, passing over those that cannot be."""
    for path in paths:
        with contextlib.suppress(OSError):
            os.remove(path)


def force_symlink(src: Path, dest: Path) -> None:
    """Makes a link in place of whatever file is there."""
    force_remove(dest)
    os.symlink(src, dest)


def remove_linked_tree(path: Path) -> None:
    """Removes a folder; if `path` is a link, both the link and the folder."""
    if os.path.exists(path):
        shutil.rmtree(os.path.realpath(path), ignore_errors=True)
        if os.path.islink(path):
            os.remove(path)


def remove_directory_contents(dir: Path) -> None:
    """Empties a folder, if it exists."""
    for entry in list(os.scandir(dir)) if os.path.isdir(dir) else []:
        if entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry)
        else:
            os.remove(entry)


@contextlib.contextmanager
def working_dir(dirname: Path, *, create: bool = False) -> Iterator[None]:
    """Works in another folder until the block ends."""
    if create:
        mkdirp(dirname)
    previous = os.getcwd()
    os.chdir(dirname)
    try:
        yield
    finally:
        os.chdir(previous)


@contextlib.contextmanager
def keep_modification_time(*filenames: Path) -> Iterator[None]:
    """Hides from make that the block edits these files."""
    before = [(name, os.stat(name)) for name in filenames if os.path.exists(name)]
    yield
    for name, status in before:
        with contextlib.suppress(FileNotFoundError):
            os.utime(name, ns=(status.st_atime_ns, status.st_mtime_ns))


@contextlib.contextmanager
def safe_remove(*files_or_dirs: Path) -> Iterator[dict[str, str]]:
    """Removes what the patterns match, and puts it back if the block fails."""
    import tempfile  # Slow to import, and seldom needed.

    matches = {os.path.abspath(m) for p in files_or_dirs for m in glob.glob(os.fspath(p))}
    moved: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as keep:
        try:
            for path in sorted(matches):  # A folder comes first and takes its content along.
                if os.path.lexists(path):
                    moved[path] = shutil.move(path, os.path.join(keep, str(len(moved))))
            yield moved
        except BaseException:
            for path, kept in moved.items():
                shutil.move(kept, path)
            raise


def bash_completion_path(root: Path) -> pathlib.Path:
    return pathlib.Path(root, "share/bash-completion/completions")


def zsh_completion_path(root: Path) -> pathlib.Path:
    return pathlib.Path(root, "share/zsh/site-functions")


def fish_completion_path(root: Path) -> pathlib.Path:
    return pathlib.Path(root, "share/fish/vendor_completions.d")
