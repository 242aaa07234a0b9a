#!/usr/bin/env python3
"""Builds the code blocks of README.md and docs/ against an installation, in the current folder.

A block is a whole file unless the line before it is `<!-- given: DECLARATIONS -->`. It is then the body of a
function with those parameters, or in Fortran those variables. A C program is also run, and its page must
show what it prints.

Usage: tools/check_manual.py PREFIX      every language but Python
       tools/check_manual.py --python    runs the Python blocks, with the package that this interpreter has
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^(?:<!-- given: ?([^\n]*?) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
#: The lines of a body that must stand before it.
HEAD = re.compile(r"^(?:#include|static|use) .*\n", re.MULTILINE)
FRAMES = {
    "c": "#include <gabbro/gabbro.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
    "{head}void example({given}) {{\n{body}}}\nint main(void) {{}}\n",
    "cpp": "#include <gabbro/device/solvers.h>\nusing namespace gabbro::device;\n"
    "{head}__global__ void example({given}) {{\n{body}}}\n",
    "fortran": "{head}implicit none\n{given}\n{body}end\n",
}


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    source: str

    def saved_as(self, name: str) -> str:
        Path(name).write_text(self.source)
        return name


def examples() -> Iterator[Example]:
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            given, language, source = block.groups()
            if given is not None:
                head, body = "".join(HEAD.findall(source)), HEAD.sub("", source)
                source = FRAMES[language].format(head=head, given=given, body=body)
            if language not in ("sh", "text"):
                yield Example(page, text.count("\n", 0, block.start(2)) + 1, language, source)


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(example: Example, prefix: Path) -> bool:
    """False if the installation lacks the part that the example uses."""
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", f"{prefix}/lib/pkgconfig/gabbro.pc"))
    cuda = next((Path(flag[2:]) for flag in flags if Path(flag[2:], "cuda.h").exists()), None)
    if example.language == "c":
        compiler = "cc"
        if "gabbro/mp.h" in example.source:
            compiler, flags = "mpicc", [*flags, "-lgabbro_mp"]
        if "gabbro/jit.h" in example.source:
            flags += ["-lgabbro_jit", f"-L{cuda}/../lib64", f"-L{cuda}/../lib", "-lnvJitLink"]
        if any(
            flag.startswith("-lgabbro") and not (prefix / f"lib/lib{flag[2:]}.so").exists() for flag in flags
        ):
            return False
        run(compiler, "-std=c99", "-Wall", "-Werror", "-Wno-unused", example.saved_as("main.c"), *flags)
        if (printed := run("./a.out").strip()) not in example.page.read_text():
            sys.exit(f"It prints '{printed}', which its page does not show")
    elif example.language == "cpp":
        if cuda is None:
            return False
        nvcc = next(folder / "bin/nvcc" for folder in cuda.parents if (folder / "bin/nvcc").exists())
        run(
            str(nvcc),
            "-std=c++17",
            "-arch=sm_90",
            "-ptx",
            f"-I{prefix}/include",
            example.saved_as("kernel.cu"),
        )
    elif example.language == "fortran":
        run("gfortran", example.saved_as("main.f90"), *flags)
    elif example.language == "cmake":
        Path("CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(Example C)\n"
            f'add_executable(program "{ROOT}/examples/shortest.c")\n{example.source}'
        )
        run("cmake", "-S", ".", "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", "example")
    else:
        sys.exit(f"There is no rule to build a block marked '{example.language}'")
    return True


def main(argument: str) -> None:
    in_python = argument == "--python"
    if not in_python:
        os.environ["LD_LIBRARY_PATH"] = f"{argument}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}"
    for example in examples():
        if (example.language == "python") != in_python:
            continue
        print(f"{example.page.relative_to(ROOT)}:{example.line}", flush=True)
        if in_python:
            run(sys.executable, example.saved_as("example.py"))
        elif not build(example, Path(argument).resolve()):
            print("  left out: this installation lacks what it uses")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stdout}{error}")
