"""Builds the wheel and the tarball in target/dist. `just dist` runs this with its tools on PATH."""

import hashlib
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUTPUT = ROOT / "target/dist"
GLIBC = (2, 28)
TARGET = f"{platform.machine()}-unknown-linux-gnu"

# Each shell's completion script, and where that shell looks for it under a prefix.
COMPLETIONS = {
    "spkg.bash": "share/bash-completion/completions/spkg",
    "spkg.zsh": "share/zsh/site-functions/_spkg",
    "spkg.fish": "share/fish/vendor_completions.d/spkg.fish",
}


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


def third_party_licences() -> str:
    """The licence of each crate that is linked into the executable."""
    tree = "cargo tree --locked -p spkg --edges normal,no-proc-macro --prefix none --target"
    linked = {tuple(line.split()[:2]) for line in output_of(*tree.split(), TARGET).splitlines()}
    metadata = "cargo metadata --locked --format-version 1 --filter-platform"
    parts = ["spkg is linked with the crates below.\n"]
    for crate in json.loads(output_of(*metadata.split(), TARGET))["packages"]:
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked:
            parts.append(f"==== {crate['name']} {crate['version']}: {crate['license']} ====\n")
            for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
                if file.is_file() and re.match("(?i)licen[cs]e|copying|notice", file.name):
                    parts.append(file.read_text(encoding="utf-8", errors="replace"))
    return "\n".join(parts)


def build_wheel() -> Path:
    command = ["maturin", "build", "--release", "--locked", "--zig", "--target", TARGET]
    command += ["--compatibility", "manylinux_{}_{}".format(*GLIBC), "--out", str(OUTPUT)]
    subprocess.run(command, check=True, cwd=ROOT)
    (wheel,) = OUTPUT.glob("*.whl")
    return wheel


def check_symbol_versions(program: Path) -> None:
    names = re.findall(r"Name: GLIBC_(\S+)", output_of("readelf", "--version-info", "-W", program))
    for name in names:
        if not re.fullmatch(r"[\d.]+", name) or tuple(map(int, name.split("."))) > GLIBC:
            sys.exit(f"error: {program} needs GLIBC_{name}")
    print(f"{program.name} needs these versions of glibc: {' '.join(sorted(set(names))) or 'none'}")


def check_example(program: Path, scratch: Path) -> None:
    """Runs the README's example, which also unpacks and uses the embedded compiler wrapper."""
    example = scratch / "example"
    shutil.copytree(ROOT / "docs/example/spack_repo", example / "spack_repo")
    shutil.copy(ROOT / "docs/example/spack.yaml", example)
    variables = {"HOME": str(scratch), "PATH": "/usr/bin:/bin", "SPKG_PYTHON": sys.executable}
    subprocess.run([program, "-e", example, "install"], check=True, env=variables)
    subprocess.run([example / "view/bin/tally"], check=True, env=variables, input=b"two words\n")
    check_symbol_versions(next(example.glob(".spack-env/store/*/compiler-wrapper-*/**/cc")))


def help_pages(program: Path, words: list[str]) -> Iterator[tuple[list[str], str]]:
    """The `--help` of a command and of each one below it, which docs/reference is made of too."""
    text = output_of("env", "COLUMNS=78", program, *words, "--help")
    yield words, text
    listing = re.search(r"^Commands:\n((?: .*\n)+)", text, re.MULTILINE)
    for name in re.findall(r"^  (\S+)", listing[1] if listing else "", re.MULTILINE):
        if name != "help":
            yield from help_pages(program, [*words, name])


def man_page(name: str, text: str, release: str) -> str:
    summary, _, rest = text.replace("\\", r"\e").replace("-", r"\-").partition("\n\n")
    lines = [f'.TH {name.upper()} 1 "" "{release}"', ".SH NAME"]
    lines += [rf"{name} \- {' '.join(summary.split())}", ".SH DESCRIPTION", ".nf"]
    for line in rest.splitlines():
        # Each heading turns the filling of lines on again.
        is_heading = re.fullmatch(r"[A-Z][\w ]*:", line)
        lines.append(f".SH {line[:-1].upper()}\n.nf" if is_heading else rf"\&{line}")
    return "\n".join([*lines, ""])


def write(path: Path, contents: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    path.chmod(mode)


def fill_prefix(prefix: Path, wheel: Path) -> Path:
    """Lays out what the tarball holds around the wheel's executable, and returns that."""
    program = prefix / "bin/spkg"
    with zipfile.ZipFile(wheel) as archive:
        (member,) = (name for name in archive.namelist() if name.endswith("/scripts/spkg"))
        write(program, archive.read(member), 0o755)
    release = output_of(program, "--version").strip()
    for words, text in help_pages(program, []):
        name = "-".join(["spkg", *words])
        write(prefix / f"share/man/man1/{name}.1", man_page(name, text, release).encode())
    for source, place in COMPLETIONS.items():
        write(prefix / place, (ROOT / "packaging/completions" / source).read_bytes())
    for licence in ROOT.glob("LICENSE-*"):
        write(prefix / "share/licenses/spkg" / licence.name, licence.read_bytes())
    for file in output_of("git", "ls-files", "README.md", "CHANGELOG.md", "docs").splitlines():
        write(prefix / "share/doc/spkg" / file, (ROOT / file).read_bytes())
    return program


def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    if member.isdir():
        member.mode = 0o755
    return member


def main() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    (ROOT / "LICENSE-THIRD-PARTY").write_text(third_party_licences(), encoding="utf-8")
    wheel = build_wheel()
    name = f"spkg-{wheel.name.split('-')[1]}-{platform.machine()}-linux"
    tarball = OUTPUT / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, name)
        program = fill_prefix(prefix, wheel)
        check_symbol_versions(program)
        check_example(program, Path(folder))
        with tarfile.open(tarball, "w:gz") as archive:
            archive.add(prefix, name, filter=owned_by_root)
    sums = "".join(
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"
        for file in (tarball, wheel)
    )
    (OUTPUT / "SHA256SUMS").write_text(sums)
    print(sums, end="")


if __name__ == "__main__":
    main()
