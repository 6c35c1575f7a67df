"""The results as Markdown tables and as a chart."""

from benchmarks.bench.needs import BenchError
from benchmarks.bench.rows import ROWS
from benchmarks.bench.sites import MANUALS

_BARS = {
    "crawlrank": "Crawlrank, all defaults",
    "crawlrank-bare": "Crawlrank, no storage or text",
    "crawlrank-no-readers": "Crawlrank, no reader process",
    "crawlrank-markdown": "Crawlrank, with Markdown",
    "released": "Crawlrank, last release",
    "scrapy": "Scrapy",
    "scrapy-redis": "scrapy-redis",
    "scrapy-redis-tuned": "scrapy-redis, fragments dropped",
    "crawlee": "Crawlee",
    "crawlberg": "crawlberg (Rust; with Markdown)",
    "wget": "wget (C, one connection)",
    "wget2": "wget2 (C, 16 threads)",
}


def markdown_table(head, lines):
    return "\n".join(f"| {' | '.join(line)} |" for line in (head, ["---"] * len(head), *lines))


def _goal(ratio, value, goal):
    return f"{goal:.3g}: {'met' if ratio.reaches(value, goal) else 'not met'}" if goal else ""


def ratio_table(results):
    lines = []
    for ratio in (ratio for row in ROWS.values() for ratio in row):
        if set(ratio.trials) <= results.runs.keys():
            above, below = ratio.terms(results)
            goals = (_goal(ratio, above / below, goal) for goal in (ratio.must, ratio.aim))
            digits = ratio.digits
            medians = f"{above:,.{digits}f} against {below:,.{digits}f} {ratio.remark(results)}"
            steal = max(max(results.values(trial, "steal")) for trial in ratio.trials)
            lines.append([ratio.title, f"{above / below:.2f}", *goals, medians, f"{steal:.0%}"])
    return markdown_table(["Measure", "Ratio", "Must", "Aim", "Medians", "Most steal"], lines)


def trial_table(results):
    lines = []
    for trial in sorted(results.runs):
        rates = results.values(trial)
        counts = (f"{results.median(trial, each):,.0f}" for each in ("pages", "requests", "rate"))
        spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
        times = (f"{results.median(trial, each):.1f}" for each in ("seconds", "cpu"))
        steal = ", ".join(f"{share:.0%}" for share in results.values(trial, "steal"))
        lines.append([trial, str(len(rates)), *times, *counts, spread, steal])
    head = ["Trial", "Runs", "Seconds", "CPU", "Pages", "Requests", "Pages/s", "Range", "Steal"]
    return markdown_table(head, lines)


def draw_chart(results, path):
    from matplotlib.figure import Figure

    shown = {site: [name for name in _BARS if f"{site}/{name}" in results.runs] for site in MANUALS}
    if not (shown := {site: names for site, names in shown.items() if names}):
        raise BenchError("There is nothing to draw until the row jdk or postgresql has been run.")
    heights = [len(names) for names in shown.values()]
    figure = Figure(figsize=(8, 0.3 * sum(heights) + 1.4), layout="constrained")
    panels = figure.subplots(len(shown), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (site, names) in zip(panels, shown.items(), strict=True):
        rates = {name: results.median(f"{site}/{name}") for name in names}
        names.sort(key=rates.get)
        colours = ["#1f6feb" if name.startswith("crawlrank") else "#a8b1bb" for name in names]
        bars = axes.barh([_BARS[n] for n in names], [rates[n] for n in names], color=colours)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        pages = results.median(f"{site}/{names[0]}", "pages")
        axes.set_title(f"{MANUALS[site].title}, {pages:,.0f} pages", loc="left", weight="bold")
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        axes.margins(x=0.08)
    panels[-1].set_xlabel("Pages a second, whole process, median")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
