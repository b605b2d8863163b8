"""Run the named benchmarks, or all, and print each as a Markdown table."""

import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.measure import Row


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def cells(row: Row) -> list[str]:
    if row.theirs is None:
        return [row.workload, duration(row.ours), "", "", "", row.note]
    ratio = row.theirs / row.ours
    target = "" if row.target is None else f"{row.target:.3g}×" + " (missed)" * (ratio < row.target)
    peer = f"{row.peer}, {duration(row.theirs)}"
    return [row.workload, duration(row.ours), peer, f"{ratio:.3g}×", target, row.note]


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    for name in sys.argv[1:] or [name for name in names if name != "__main__"]:
        module = import_module(f"benchmarks.{name}")
        if hasattr(module, "run"):
            print(f"\n### {name.capitalize()}\n\n| Workload | derive | Peer | Ratio | Target | Note |")
            print("|---" * 6 + "|")
            for row in module.run():
                print("| " + " | ".join(cells(row)) + " |", flush=True)


if __name__ == "__main__":
    main()
