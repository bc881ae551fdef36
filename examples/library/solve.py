"""Solves a workload through libpipesolve. Usage: solve.py [PATH/TO/libpipesolve.so]"""

import ctypes
import json
import sys
from contextlib import ExitStack
from typing import Any


class Error(ctypes.Structure):
    _fields_ = [
        ("status", ctypes.c_int),
        ("key", ctypes.c_char * 64),
        ("message", ctypes.c_char * 512),
    ]


def call(function: Any, *arguments: object) -> None:
    error = Error()
    if function(*arguments, ctypes.byref(error)) != 0:
        raise RuntimeError(error.message.decode(errors="replace"))


def solve(library: ctypes.CDLL, problem: dict[str, object]) -> Any:
    """Return the result, with the keys of `pipesolve solve --json`."""
    workload, result, text = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_char_p()
    with ExitStack() as cleanup:
        cleanup.callback(library.ps_workload_destroy, workload)
        cleanup.callback(library.ps_result_destroy, result)
        cleanup.callback(library.ps_text_destroy, text)
        call(library.ps_workload_create, json.dumps(problem).encode(), ctypes.byref(workload))
        call(library.ps_solve, workload, None, ctypes.byref(result))
        call(library.ps_result_json, result, ctypes.byref(text))
        return json.loads(ctypes.string_at(text))


def main() -> None:
    library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libpipesolve.so.1")
    times = {"forward": 10, "backward_input": 10, "backward_weight": 10}
    result = solve(library, {"ranks": 4, "microbatches": 8, "memory_limit": 4, **times})
    print(f"{result['status']}: span {result['span']}")
    for rank, actions in enumerate(result["schedule"]):
        print(f"rank {rank}:", *actions)


if __name__ == "__main__":
    main()
