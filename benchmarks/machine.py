"""What the other benchmarks ran on."""

import os
import platform

import llvmlite.binding
import numba

if __name__ == "__main__":
    processor = f"{platform.machine()} ({llvmlite.binding.get_host_cpu_name()})"
    software = f"Python {platform.python_version()} and Numba {numba.__version__}"
    print(f"Measured on {os.cpu_count()} cores of an {processor}, with {software}.")
