"""Compiles dumped programs for the Jetsons with NVRTC from PyPI, and fails if one spills."""

import ctypes
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from itertools import product
from pathlib import Path

ARCHITECTURES = ["sm_72", "sm_87"]


def compile_program(source: str, options: list[str]) -> tuple[bool, str]:
    """Whether it compiles, and the log."""
    nvrtc = ctypes.CDLL(str(files("nvidia.cuda_nvrtc") / "lib/libnvrtc.so.12"))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), None, 0, None, None)
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    status = nvrtc.nvrtcCompileProgram(program, len(options), words)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return status == 0, log.value.decode()


def check(job: tuple[Path, str]) -> bool:
    path, architecture = job
    options = path.with_suffix(".cuda").read_text().split()
    options += [f"--gpu-architecture={architecture}", "--ptxas-options=--verbose"]
    is_built, log = compile_program(path.read_text(), options)
    # The stack holds both spilled registers and arrays that did not fit them.
    stacks = re.findall(r"(\d+) bytes stack frame", log)
    is_sound = is_built and set(stacks) == {"0"}
    name = path.with_suffix(".name").read_text()
    if is_sound:
        print(f"ok      {architecture} {name}", flush=True)
    else:
        print(f"FAILED  {name} with {' '.join(options)}\n{log}", flush=True)
    return is_sound


def main() -> None:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(check, product(map(Path, sys.argv[1:]), ARCHITECTURES)))
    sys.exit(not results or not all(results))


if __name__ == "__main__":
    main()
