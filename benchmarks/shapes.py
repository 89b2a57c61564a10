"""How cost grows with awkward input: `uv run benchmarks/shapes.py [NAME ...]`. Needs Linux.

A NAME is a shape or a probe. Naming both runs that pair, even if the default run leaves it out.
Prints a Markdown table of CPU time, which other work on the machine disturbs less than the clock,
and of peak memory. Both include the program's start. Growth past tenfold is in bold.
"""

import os
import sys
import tempfile
from pathlib import Path

import shapes_inputs as inputs
import shapes_probes as probes
from shapes_probes import command

# In the order in which they run: those that only read come first.
PROBES = {
    "dashboard": probes.dashboard,
    "line": command("status --line"),
    "status": command("status"),
    "next": command("task next"),
    "list": command("issue list"),
    "report": command("report"),
    "html": command("report --format html"),
    "log": command("log"),
    "earlier": command("archive"),
    "diff": command("diff"),
    "library": probes.library,
    "import": probes.importing,
    "add": command("task add N New --depends-on T-00001"),
    "done": command("task done T-00001"),
    "verdict": command("issue verdict 1 confirmed"),
    "merge": probes.merging,
    "mcp": probes.mcp,
    "hooks": probes.hooks,
    "run": probes.driving,
    "init": command("init Next"),
}
# The larger size of each shape in `shapes_inputs.py`, and the probes that it could trouble.
SHAPES = {
    "usual": (10_000, "dashboard line status report html library import add merge mcp hooks init"),
    "one_batch": (10_000, "dashboard status next library add"),
    "chain": (10_000, "dashboard status library import done"),
    "pairs": (10_000, "run"),
    "hub": (10_000, "dashboard import done"),
    "cycle": (10_000, "dashboard status add"),
    "one_file": (5000, "dashboard status next library add"),
    "globs": (3000, "dashboard status next add"),
    "broad_globs": (3000, "dashboard next add"),
    "wide_text": (100_000, "dashboard list report import add"),
    "issues": (10_000, "dashboard list report html library verdict merge mcp"),
    "journal": (1_000_000, "dashboard log add hooks"),
    "archive": (1000, "earlier"),
    "changed_files": (3000, "status diff"),
}


def costs(shape, size, names):
    with tempfile.TemporaryDirectory() as folder:
        (root := Path(folder, "project").resolve()).mkdir()
        getattr(inputs, shape)(root, size)
        return dict(cost for name in PROBES if name in names for cost in PROBES[name](root))


def growth(small, large):
    ratio = large / small if small else 1  # too quick for the kernel's clock
    bold = "**" * (ratio > 10)
    return f"{small:,.0f} → {large:,.0f} | {bold}×{ratio:.1f}{bold}"


def main(names):
    if unknown := names - {*SHAPES, *PROBES}:
        raise SystemExit(f"Unknown: {', '.join(unknown)}. Use {', '.join([*SHAPES, *PROBES])}.")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    shapes, asked = names & SHAPES.keys(), names & PROBES.keys()
    print("| Shape | Feature | CPU ms | Ratio | Peak MiB | Ratio |\n|---|---|--:|--:|--:|--:|")
    for shape, (size, usual) in SHAPES.items():
        chosen = asked if shapes and asked else set(usual.split()) & (asked or PROBES.keys())
        if not chosen or (shapes and shape not in shapes):
            continue
        small, large = costs(shape, size // 10, chosen), costs(shape, size, chosen)
        title = f"{shape}, {size // 10:,} → {size:,}"
        for feature, (seconds, memory) in large.items():
            time = growth(small[feature][0] * 1000, seconds * 1000)
            print(f"| {title} | {feature} | {time} | {growth(small[feature][1], memory)} |")
            title = ""
        sys.stdout.flush()


if __name__ == "__main__":
    main(set(sys.argv[1:]))
