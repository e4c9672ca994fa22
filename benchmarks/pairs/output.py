"""How the ranking benchmarks save a plot."""

from matplotlib.figure import Figure

from kit.output import Output


def save(figure: Figure, out: Output, name: str) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(out / f"pairs-{name}.png", dpi=110)
    out.publish_plot(f"pairs-{name}.png")
