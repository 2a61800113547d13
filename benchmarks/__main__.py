"""Runs benchmarks, all by default, and writes their tables into the docs.

A table stands between `<!-- python -m benchmarks.NAME ... -->` and `<!-- end -->`. A page's name,
such as `performance`, stands for all its tables.
"""

import re
import subprocess
import sys
from pathlib import Path

TABLE = re.compile(r"(<!-- python (-m benchmarks\.(\w+).*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def main(names: list[str]) -> None:
    for page in sorted((Path(__file__).parents[1] / "docs").glob("*.md")):
        for table in TABLE.finditer(page.read_text()):
            opening, arguments, name, closing = table.groups()
            if not names or {name, page.stem} & {*names}:
                command = [sys.executable, *arguments.split()]
                found = subprocess.run(
                    command, check=True, stdout=subprocess.PIPE, text=True
                ).stdout
                print(f"{page.name}: {arguments}\n{found}", flush=True)
                text = page.read_text().replace(
                    table[0], f"{opening}\n{found.strip()}\n\n{closing}"
                )
                page.write_text(text)


if __name__ == "__main__":
    main(sys.argv[1:])
