"""Writes src/backnine/gen: messages and stubs from the protos, and the blocking client from
the asyncio one, so that the two cannot drift apart."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import unasync
from google.protobuf.descriptor_pb2 import FileDescriptorSet

PACKAGE = Path(__file__).resolve().parents[1] / "src/backnine"
PROTO = PACKAGE.parents[3] / "proto"
BANNER = "# Written by clients/python/generate. Do not edit.\n"

# Names that unasync replaces, besides the async syntax and protocols that it knows.
BLOCKING_NAMES = {"aclosing": "closing", "_aio_transport": "_blocking_transport"}


def write_messages(folder: Path, scratch: Path) -> None:
    descriptors = scratch / "descriptors"
    plugins = ["python", "grpc_python", "mypy", "mypy_grpc"]
    subprocess.run(
        [
            *(sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTO}"),
            *(f"--{plugin}_out={'quiet:' * ('mypy' in plugin)}{scratch}" for plugin in plugins),
            f"--descriptor_set_out={descriptors}",
            *sorted(map(str, PROTO.rglob("*.proto"))),
        ],
        check=True,
    )
    files = FileDescriptorSet.FromString(descriptors.read_bytes()).file
    folder.mkdir()
    imports, names = [], []
    for file in sorted(files, key=lambda file: file.name):
        stem = Path(file.name).stem
        exports = {
            f"{stem}_pb2": [
                *(message.name for message in file.message_type),
                *(enum.name for enum in file.enum_type),
                *(value.name for enum in file.enum_type for value in enum.value),
            ],
            f"{stem}_pb2_grpc": [f"{service.name}Stub" for service in file.service],
        }
        for module, exported in exports.items():
            if not exported:
                continue
            imports.append(f"from .{module} import (\n{lines('    {},', exported)})\n")
            names += exported
            for path in (scratch / "backnine/v1").glob(f"{module}.py*"):
                # Only Python's module paths move: the names on the wire stay as they are.
                text = re.sub(
                    r"\bbacknine\.v1(?= import |\.\w+_pb2\b)", "backnine.gen.v1", path.read_text()
                )
                (folder / path.name).write_text(text)
    everything = f"\n__all__ = [\n{lines('    {!r},', sorted(names))}]\n"
    (folder / "__init__.py").write_text(BANNER + "".join(imports) + everything)


def lines(form: str, names: list[str]) -> str:
    return "".join(form.format(name) + "\n" for name in names)


def write_blocking(folder: Path) -> None:
    folder.mkdir()
    (folder / "__init__.py").write_text(BANNER)
    sources = [path for path in (PACKAGE / "aio").glob("*.py") if path.name != "__init__.py"]
    rule = unasync.Rule(str(PACKAGE / "aio"), str(folder), BLOCKING_NAMES)
    unasync.unasync_files(map(str, sources), [rule])
    for source in sources:
        path = folder / source.name
        path.write_text(f"{BANNER}# Its source is aio/{source.name}.\n{path.read_text()}")


def contents(folder: Path) -> set[tuple[str, bytes]]:
    paths = [*folder.rglob("*.py"), *folder.rglob("*.pyi")]
    return {(str(path.relative_to(folder)), path.read_bytes()) for path in paths}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the files are stale")
    check = parser.parse_args().check
    with tempfile.TemporaryDirectory() as scratch:
        fresh = Path(scratch, "gen")
        fresh.mkdir()
        (fresh / "__init__.py").write_text(BANNER)
        write_messages(fresh / "v1", Path(scratch))
        write_blocking(fresh / "blocking")
        if not check:
            shutil.rmtree(PACKAGE / "gen", ignore_errors=True)
            shutil.copytree(fresh, PACKAGE / "gen")
        elif stale := {name for name, _ in contents(fresh) ^ contents(PACKAGE / "gen")}:
            sys.exit(f"stale: {', '.join(sorted(stale))}; run clients/python/generate")


if __name__ == "__main__":
    main()
