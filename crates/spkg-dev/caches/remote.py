#!/usr/bin/env python3
"""Time pushes to a registry and a bucket, and installs from them, beside Spack's.

It starts docker-registry and SeaweedFS in a network of its own, so it needs root. Each tool pushes
to both, and each installs what either has pushed into an empty store at another path.
"""

import argparse
import base64
import contextlib
import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

INSIDE = "SPKG_BENCHMARK_HAS_OWN_NETWORK"
WEED = "/opt/seaweedfs/bin/weed"
SECRET = "made-up-password"

# The compiler proper stands in for a package's programs and libraries. Half of the prefix is one file.
BULK_RECIPE = '''import os

from spack.package import *


class Bulk(Package):
    """As many megabytes of machine code as its version says."""

    has_code = False
    version("2048")
    version("128")

    def install(self, spec, prefix):
        with open(Executable("gcc")("-print-prog-name=cc1", output=str).strip(), "rb") as file:
            code = file.read()
        half = int(str(spec.version)) << 19
        mkdirp(prefix.lib)
        with open(prefix.lib.join("large.so"), "wb") as file:
            while file.tell() < half:
                file.write(code[: half - file.tell()])
        for number in range(half >> 18):
            start = (number << 18) % (len(code) - (1 << 18))
            with open(os.path.join(prefix.lib, f"small-{number}"), "wb") as file:
                file.write(code[start : start + (1 << 18)])
'''


@dataclass
class Sample:
    """One command. Its CPU time and memory include its children's, but not the servers'."""

    wall: float
    cpu: float
    megabytes: int
    output: str


class Site:
    """A folder with the environments, the stores and the servers' data."""

    def __init__(self, folder: Path, tools: dict[str, Path], check: str) -> None:
        self.folder, self.tools, self.check = folder, tools, check
        self.variables = {
            # With the `aws` program, Spack would start it to list a bucket, which takes longer.
            "PATH": "/usr/bin:/bin",
            "SPACK_PYTHON": os.environ.get("SPACK_PYTHON", sys.executable),
            "HOME": f"{folder}/home",
            "SPACK_DISABLE_LOCAL_CONFIG": "1",
            "SPACK_GNUPGHOME": f"{folder}/gnupg",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "MADEUP",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT_URL": "http://127.0.0.1:8333",
            "S3_ENDPOINT_URL": "http://127.0.0.1:8333",
        }

    def write(self, name: str, content: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(content)

    def store(self, name: str) -> Path:
        # The root of the builds is the longest, so that every compiled-in path has room elsewhere.
        return self.folder / ("store-of-the-builds" if name == "built" else f"run/{name}")

    def run(self, tool: str, store: str, words: str, cache: Optional[str] = None) -> Sample:
        settings = ["-C", "./scope", "-c", f"config:install_tree:root:{self.store(store)}"]
        if cache:
            mirror = {"url": cache, "signed": cache.startswith("s3:")}
            self.write("run/scope/mirrors.yaml", f"mirrors:: {json.dumps({'cache': mirror})}")
            settings += ["-C", "./run/scope"]
        timer = ["time", "--output", "usage", "--format", "%U %S %M"]
        start = time.monotonic()
        ended = subprocess.run(
            [*timer, str(self.tools[tool]), *settings, *words.split()],
            cwd=self.folder,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        wall = time.monotonic() - start
        if ended.returncode:
            sys.exit(f"`{tool} {words}` failed:\n{ended.stdout}")
        user, system, kilobytes = (self.folder / "usage").read_text().split()
        return Sample(wall, float(user) + float(system), int(kilobytes) >> 10, ended.stdout)

    def build(self, recipes: Path, manifest: Path, sources: Path) -> None:
        """Installs the three environments, unless an earlier run has."""
        if (self.folder / "built").exists():
            return
        self.write("spack_repo/bulk/repo.yaml", "repo: {namespace: bulk, api: v2.0}")
        self.write("spack_repo/bulk/packages/bulk/package.py", BULK_RECIPE)
        repos = {"bulk": self.folder / "spack_repo/bulk"}
        repos["builtin"] = recipes.resolve() / "repos/spack_repo/builtin"
        for section, content in {
            "repos:": {name: str(path) for name, path in repos.items()},
            "mirrors:": {"sources": {"url": str(sources.resolve()), "binary": False}},
            "bootstrap": {"sources:": []},
            "config": {"build_stage": [f"{self.folder}/stage"]},
        }.items():
            name = section.rstrip(":")
            self.write(f"scope/{name}.yaml", f"{section}: {json.dumps(content)}")
        self.write("stack/spack.yaml", manifest.read_text() + "  view: false\n")
        for size in (128, 2048):
            self.write(f"bulk-{size}/spack.yaml", f"spack: {{specs: [bulk@{size}], view: false}}")
        print("Building, which a later run in this folder leaves out", file=sys.stderr)
        for environment in ("stack", "bulk-128", "bulk-2048"):
            self.run("spkg", "built", f"-e ./{environment} install")
        self.run("spkg", "built", "gpg create --export-secret key Benchmark bench@example.invalid")
        self.write("built", "")

    def install(self, tool: str, environment: str, cache: str) -> Sample:
        """Installs into an empty store, in which every program must then find its libraries."""
        shutil.rmtree(self.store("new"), ignore_errors=True)
        sample = self.run(tool, "new", f"-e ./{environment} install --cache-only", cache)
        if environment == "stack":
            self.run("spkg", "new", "verify libraries")
            self.use_new_store()
        return sample

    def use_new_store(self) -> None:
        """Runs the user's check, with the store of the builds hidden."""
        path = ":".join(str(folder) for folder in self.store("new").glob("*/*/bin"))
        script = f'mount -t tmpfs none "$0"; PATH="$1:$PATH"; {self.check}'
        command = ["unshare", "-m", "sh", "-ec", script, str(self.store("built")), path]
        subprocess.run(command, env=self.variables, stdout=subprocess.DEVNULL, check=True)


@contextlib.contextmanager
def servers(site: Site) -> Iterator[None]:
    data = site.folder / "run"
    shutil.rmtree(data, ignore_errors=True)
    registry = {
        "version": "0.1",
        "log": {"level": "error", "accesslog": {"disabled": True}},
        "storage": {"filesystem": {"rootdirectory": f"{data}/registry"}},
        "http": {"addr": "127.0.0.1:5000"},
    }
    site.write("run/registry.yaml", json.dumps(registry))
    key = {"accessKey": "MADEUP", "secretKey": SECRET}
    user = {"name": "me", "credentials": [key], "actions": ["Admin", "Read", "List", "Write"]}
    site.write("run/weed/users.json", json.dumps({"identities": [user]}))
    # SeaweedFS makes sockets with fixed names in /tmp, through which two servers would mix.
    weed = [
        "unshare",
        "-m",
        "sh",
        "-c",
        'mount --bind weed /tmp && cd /tmp && exec "$@"',
        "-",
        WEED,
    ]
    options = "-dir=. -ip=127.0.0.1 -master.volumeSizeLimitMB=1000 -volume.max=30"
    options += " -volume.minFreeSpace=0 -s3 -s3.config=users.json"
    commands = {
        5000: ["docker-registry", "serve", "registry.yaml"],
        8333: [*weed, "server", *options.split()],
    }
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((data / "servers.log").open("w"))
        for port, command in commands.items():
            server = subprocess.Popen(command, cwd=data, stdout=log, stderr=log)
            stack.callback(server.wait)
            stack.callback(server.kill)
            while not is_listening(port):
                if server.poll() is not None:
                    sys.exit(f"a server has ended; see {log.name}")
                time.sleep(0.2)
        shell = [*weed, "shell", "-master=127.0.0.1:9333"]
        subprocess.run(
            shell,
            input=b"s3.bucket.create -name bucket",
            cwd=data,
            stdout=log,
            stderr=log,
            check=True,
        )
        yield


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fill_registry(site: Site, count: int) -> None:
    """Writes images straight into the registry's folder, since pushing so many takes minutes.

    They are stand-ins: the stack's graphs under other hashes, each with an empty layer.
    """
    top = site.folder / "run/registry/docker/registry/v2"

    def put(path: str, content: str) -> None:
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_text(content)

    def add_blob(content: str, folder: str, kind: str) -> dict[str, object]:
        digest = hashlib.sha256(content.encode()).hexdigest()
        put(f"blobs/sha256/{digest[:2]}/{digest}/data", content)
        put(f"repositories/many/{folder}/sha256/{digest}/link", f"sha256:{digest}")
        media = f"application/vnd.oci.image.{kind}"
        return {"mediaType": media, "digest": f"sha256:{digest}", "size": len(content)}

    files = sorted(site.store("built").glob("*/*/.spack/spec.json"))
    graphs = [json.loads(file.read_text()) for file in files]
    layer = add_blob("", "_layers", "layer.v1.tar+gzip")
    for number in range(count):
        graph = graphs[number % len(graphs)]
        root = graph["spec"]["nodes"][0]
        root["hash"] = base64.b32encode(hashlib.sha1(b"%d" % number).digest()).decode().lower()
        image = {
            "schemaVersion": 2,
            "mediaType": "application/vnd.oci.image.manifest.v1+json",
            "config": add_blob(json.dumps(graph), "_layers", "config.v1+json"),
            "layers": [layer],
        }
        manifest = add_blob(json.dumps(image), "_manifests/revisions", "manifest.v1+json")
        tag = f"{root['name']}-{root['version']}-{root['hash']}.spack"
        put(f"repositories/many/_manifests/tags/{tag}/current/link", str(manifest["digest"]))


def report(work: str, ours: Sample, theirs: Optional[Sample] = None) -> None:
    cells = [work, f"{ours.wall:.2f} s", f"{ours.cpu:.2f} s", f"{ours.megabytes} MB"]
    if theirs:
        cells += [f"{theirs.wall:.2f} s", f"{theirs.cpu:.2f} s"]
        cells += [f"{theirs.wall / ours.wall:.1f}", f"{theirs.cpu / ours.cpu:.1f}"]
    print("|", " | ".join(cells + [""] * (8 - len(cells))), "|", flush=True)


def compare(site: Site, environment: str, tools: list[str]) -> None:
    places = {"registry": "oci+http://127.0.0.1:5000", "bucket": "s3://bucket"}
    for place, url in places.items():
        caches = {tool: f"{url}/{environment}-by-{tool}" for tool in tools}
        push = (
            f"-e ./{environment} buildcache push --update-index --without-build-dependencies cache"
        )
        pushes = [site.run(tool, "built", push, caches[tool]) for tool in tools]
        report(f"Push {environment} to the {place}", *pushes)
        for pusher in tools if environment == "stack" else ["spkg"]:
            installs = [site.install(tool, environment, caches[pusher]) for tool in tools]
            report(f"Install {environment} from the {place}, pushed by {pusher}", *installs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spkg", type=Path, help="the executable, built with --release")
    parser.add_argument("recipes", type=Path, help="a checkout of spack-packages")
    parser.add_argument("manifest", type=Path, help="the spack.yaml of a small stack")
    parser.add_argument("sources", type=Path, help="a mirror that has its sources")
    parser.add_argument("folder", type=Path, help="a folder to work in, with room for 8 GB")
    parser.add_argument("--spack", type=Path, help="a `spack` whose Python has boto3")
    parser.add_argument("--check", default="true", help="a command that uses the installed stack")
    parts = ["stack", "bulk-128", "bulk-2048", "index"]
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    args = parser.parse_args()
    if INSIDE not in os.environ:
        os.environ[INSIDE] = "1"
        start = ["sh", "-c", 'ip link set lo up && exec "$@"', "-", sys.executable, *sys.argv]
        os.execvp("unshare", ["unshare", "-n", *start])
    if args.folder.exists() and any(args.folder.iterdir()) and not (args.folder / "scope").exists():
        sys.exit(f"{args.folder} is neither empty nor the folder of an earlier run")

    tools = {name: vars(args)[name].absolute() for name in ("spkg", "spack") if vars(args)[name]}
    site = Site(args.folder.resolve(), tools, args.check)
    site.build(args.recipes, args.manifest, args.sources)
    # Neither tool is timed while it indexes the recipes.
    for tool in tools:
        site.run(tool, "built", "providers mpi")
        site.run(tool, "built", "gpg trust -y key")
    with servers(site):
        # The bucket's first write makes its volumes.
        site.run("spkg", "built", "gpg publish -m cache", "s3://bucket/first")
        print("| Work | spkg | CPU | Memory | Spack | CPU | Ratio | CPU ratio |")
        print("| --- | --: | --: | --: | --: | --: | --: | --: |")
        for part in args.only:
            if part == "index":
                fill_registry(site, 5000)
                many = "oci+http://127.0.0.1:5000/many"
                sample = site.run("spkg", "built", "buildcache update-index cache", many)
                if "lists 5000 specs" not in sample.output.replace(",", ""):
                    sys.exit(sample.output)
                report("Index 5,000 specs in the registry", sample)
            else:
                compare(site, part, ["spkg"] if part == "bulk-2048" else list(tools))


if __name__ == "__main__":
    main()
