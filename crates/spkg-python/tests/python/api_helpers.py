"""Checks of the helpers in `spack.package`. tests/it/build/helpers.rs runs each in a worker."""

import ast
import contextlib
import os
import re
import traceback
from pathlib import Path

import spack.package as api
from spack import settings
from spack.package import EnvironmentModifications, Spec, Version, ver
from spkg_worker.unparse import Printer


def run(name):
    try:
        with api.working_dir("work", create=True):
            globals()[name]()
    except Exception:
        traceback.print_exc()
        return "failed"
    return "passed"


@contextlib.contextmanager
def raises(kind):
    try:
        yield
    except kind:
        return
    raise AssertionError(f"{kind.__name__} was not raised")


def write(path, text="", mode=0o644):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    os.chmod(path, mode)


def relative(paths):
    return [os.path.relpath(path) for path in paths]


def versions():
    version = Version("1.10-3b")
    assert (str(version.up_to(2)), str(version.up_to(-1))) == ("1.10", "1.10-3")
    assert (str(version.underscored), str(version.joined)) == ("1_10_3b", "1103b")
    assert list(version) == [1, 10, 3, "b"] and version[1] == 10
    assert Version("1.9") < version < Version("develop") and Version("develop")[0] > 99
    assert {Version("1.2"): "found"}[Version("1_2")] == "found"
    assert str(Version("2.0rc1").up_to(3)) == "2.0" and Version("2.0rc1").is_prerelease()
    assert version in ver("1.2:1") and version not in ver("2:") and version >= ver(1.9)
    assert Version("git.main=1.4").ref_version == Version("1.4")
    assert not hasattr(version, "ref_version")


def requests():
    spec = Spec("hdf5@1.14 +mpi")
    assert spec.name == "hdf5" and spec.version == Version("1.14") and "+mpi" in spec
    assert spec.intersects("~fortran") and not spec.satisfies("~fortran")
    assert spec.constrain("~fortran") and str(spec) == "hdf5@1.14~fortran+mpi"
    with raises(api.SpackError):
        spec.constrain("~mpi")
    with raises(api.SpackError):
        str(Spec("hdf5 @@"))


def filtering():
    write("file", b"CC = gcc\r\n\xff bytes\nCC = cc", mode=0o555)
    api.filter_file(r"^(CC) = \w+", r"\1 = a\nb", "file")
    assert Path("file").read_bytes() == b"CC = a\\nb\r\n\xff bytes\nCC = a\\nb"
    assert os.stat("file").st_mode & 0o777 == 0o555

    write("file", "x.\nbegin\nx. xy\nend\nx.\n")
    api.FileFilter("file").filter("x.", "z", string=True, start_at="begin", stop_at="end")
    assert Path("file").read_text() == "x.\nbegin\nz xy\nend\nx.\n"

    api.filter_file("a", "b", "absent", ignore_absent=True)
    with raises(FileNotFoundError):
        api.filter_file("a", "b", "absent")

    write("script", "sed -e 's@a@b@' -e \"s@it's@x@1@p\" me@s@x\r\ns@c@@g\n")
    api.change_sed_delimiter("@", ";", "script")
    assert Path("script").read_bytes() == b"sed -e 's;a;b;g' -e \"s;it's;x@1;g\" me@s@x\r\ns;c;;g\n"


def urls():
    examples = """
        x.org/zlib-{1.3.1}.tar.gz x.org/jpeg{9e}.zip x.org/hdf5-{1.14.3}/hdf5-{1.14.3}-src.tar.bz2
        x.org/boost_{1_85_0}.tar.gz x.org/lme4_{2.0-1}.tar.gz x.org/org.Hs.db_{3.8}.tar.gz
        x.org/tool-{2.1}-Linux-x86_64.sh x.org/a_b-{1.0}-py3-none-any.whl x.org/v{2.4}/tool.zip
        github.com/a/b2/archive/v{2.0.0-dev3}.tar.gz x.org/r2/archive.tar.gz?ref=v{1.5}
        sourceforge.net/p/files/p-{0.9}.tgz/download x.org/get.php?filename=tool_v{6.5}_ab1.tgz
        x2.org/{2}.zip
    """
    for example in examples.split():
        url = "https://" + re.sub("[{}]", "", example)
        assert api.substitute_version_in_url(url, "7") == "https://" + re.sub("{.*?}", "7", example)
    assert api.substitute_version_in_url("https://x.org/a/b.zip", "7") == "https://x.org/a/b.zip"


def quoting():
    spellings = {
        """f"{a['k']}" """: """f"{a['k']}\"""",
        r"""f"it's \"{a}\"\n" """: "f'''it's \"{a}\"\\n'''",
        """f'{a}"\\'"'""": "f'''{a}\"'\"'''",
    }
    for source, spelling in spellings.items():
        assert Printer().text(ast.parse(source).body[0].value) == spelling, source


def copying():
    api.mkdirp("private", mode=0o700)
    api.mkdirp("private/between/last", mode=0o755, default_perms="parents")
    assert os.stat("private/between").st_mode & 0o777 == 0o700
    assert os.stat("private/between/last").st_mode & 0o777 == 0o755

    write("tree/bin/tool", mode=0o700)
    write("tree/data", mode=0o600)
    write("tree/.git/config")
    os.symlink(os.path.abspath("tree/data"), "tree/link")
    api.install_tree("tree", "copy", ignore=lambda path: path == ".git")
    assert sorted(os.listdir("copy")) == ["bin", "data", "link"]
    assert [os.stat(f"copy/{name}").st_mode & 0o777 for name in ("bin/tool", "data")] == [
        0o744,
        0o644,
    ]
    assert os.readlink("copy/link") == os.path.abspath("copy/data")
    with raises(ValueError):
        api.copy_tree("tree", "tree/inside")
    with raises(OSError):
        api.install("no*such", "copy")

    api.LinkTree(os.path.abspath("tree")).merge("links")
    assert os.path.islink("links/bin/tool") and not os.path.islink("links/bin")

    with raises(RuntimeError), api.safe_remove("tree/d*"):
        assert not os.path.exists("tree/data")
        raise RuntimeError
    assert os.path.exists("tree/data")


def searching():
    for path in ("p/z.h", "p/a/b.h", "p/a/b.c", "p/lib/libx.so", "p/deep/er/libx.so"):
        write(path)
    os.symlink("..", "p/a/loop")
    assert relative(api.find("p", ["*.c", "*.h"])) == ["p/a/b.c", "p/a/b.h", "p/z.h"]
    assert relative(api.find("p", "*.h", recursive=False)) == ["p/z.h"]
    assert relative(api.find("p", "er/*.so")) == ["p/deep/er/libx.so"]
    assert api.find_first("p", "*.h").endswith("p/z.h") and api.find_first("p", "none") is None
    assert relative(api.find_libraries("libx", "p", recursive=True)) == ["p/lib/libx.so"]
    assert not api.find_libraries("libx", "p", shared=False, recursive=True)


def file_lists():
    libraries = api.LibraryList(["/a/libm.so.6", "/a/liblapack.a"]) + ["/b/libz-1.2.so"]
    assert libraries.ld_flags == "-L/a -L/b -lm -llapack -lz-1.2"
    assert libraries[1:].joined(";") == "/a/liblapack.a;/b/libz-1.2.so"
    headers = api.HeaderList(["/p/include/sub/a.hpp", "/q/b.h"])
    headers.add_macro("-DX")
    assert (headers.cpp_flags, headers.names) == ("-I/p/include -I/q -DX", ["a", "b"])
    headers.directories = "/r/"
    assert headers.include_flags == "-I/r"


def programs():
    sh = api.which("no-such-program", "sh").with_default_args("-c")
    assert sh("echo out; echo err >&2", output=str, error=str) == "out\nerr\n"
    assert sh('echo "$0|$A$TOKEN"', "a $b", env={"A": "1"}, output=str) == "a $b|1\n"
    sh("echo 1; echo 2 >&2", output="both", error="both")
    assert Path("both").read_text() == "1\n2\n"
    assert sh("exit 2", ignore_errors=2) is None and sh.returncode == 2
    for options in ({}, {"timeout": 0}):
        with raises(api.ProcessError):
            sh("sleep 0.05; exit 1", **options)
    with raises(api.ProcessError):
        api.Executable("./absent")()

    make = api.MakeExecutable("echo", jobs=4)
    assert make("all", output=str) == "-j4 all\n"
    with api.set_env(MAKEFLAGS="--jobserver-auth=3,4"):
        assert make("all", output=str) == "all\n"
        assert make("all", parallel=False, output=str) == "-j1 all\n"


def environment_changes():
    changes = EnvironmentModifications()
    changes.prepend_path("P", Path("/new/"))
    changes.append_flags("F", "-g")
    changes.unset("U")
    variables = {"P": "/old", "F": "-O2", "U": "x"}
    assert changes.shell_modifications(env=variables).splitlines()[0] == "export F='-O2 -g';"
    changes.apply_modifications(variables)
    assert variables == {"P": "/new:/old", "F": "-O2 -g"}
    changes.reversed().apply_modifications(variables)
    assert variables == {"P": "/old", "F": "-O2"}


def sourcing():
    write("a b/vars.sh", 'echo noise; export PATH="/first:$PATH:/last" NEW="$1"; unset TOKEN')
    changes = EnvironmentModifications.from_sourcing_file("a b/vars.sh", "argument")
    variables = {"PATH": "/elsewhere", "TOKEN": "x"}
    changes.apply_modifications(variables)
    assert variables == {"PATH": "/first:/elsewhere:/last", "NEW": "argument"}


def shebangs():
    settings.current = settings.Settings(sbang="/store/bin/sbang")
    long = "#!/" + "x" * 300
    write("short", "#!/bin/sh\n")
    write("lua", f"{long}/lua\nprint()\n")
    assert not api.filter_shebang("short")
    assert api.filter_shebang("lua") and not api.filter_shebang("lua")
    assert Path("lua").read_text() == f"#!/bin/sh /store/bin/sbang\n--{long[1:]}/lua\nprint()\n"


def elf_files():
    write("a.c", "int a;")
    options = "-Wl,-soname,liba.so.1,-rpath,/nowhere,--no-as-needed"
    api.which("cc")("-shared", "a.c", "-o", "liba.so", options, "-lm")
    api.delete_rpath("liba.so")
    with open("liba.so", "rb+") as file:
        elf = api.parse_elf(file, dynamic_section=True)
        assert elf.dt_soname_str == b"liba.so.1" and not elf.has_rpath
        first, *others = elf.dt_needed_strs
        api.delete_needed_from_elf(file, elf, first)
        assert api.parse_elf(file).dt_needed_strs == others
    assert api.get_elf_compat("liba.so") == api.get_elf_compat("/bin/sh")
    assert api.parse_dynamic_linker('ld "-dynamic-linker" "/lib/ld.so" -o a') == "/lib/ld.so"
