"""One chart of how many times faster we are than the fastest peer."""

from .report import Result

LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP = 400, 360, 24, 48
COLOURS = {"library": "#1f6feb", "extension": "#d4a017"}
SUFFIXES = {"library": "Rust", "extension": "SQL"}


def svg(results: list[Result]) -> str:
    bars = [
        (result.case, ours.contender.program, rival.median.seconds / ours.median.seconds)
        for result in results
        for ours in result.outcomes
        if result.case.title and ours.contender.ours and not ours.contender.fetches_ids
        if (rival := result.rival(ours))
    ]
    unit = BAR_WIDTH / max([1.0, *(ratio for _, _, ratio in bars)])
    width, height = LABEL_WIDTH + BAR_WIDTH + 60, TOP + ROW_HEIGHT * len(bars) + 28
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
            ' font-family="sans-serif" font-size="13" fill="#24292f">'
        ),
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        (
            '<text x="12" y="26" font-size="16" font-weight="bold">'
            "Times faster than the fastest peer, by wall time</text>"
        ),
    ]
    for index, (case, program, ratio) in enumerate(bars):
        y, length = TOP + ROW_HEIGHT * index, round(ratio * unit)
        label = f"{case.title.format(rows=case.rows)}: {SUFFIXES[program]}"
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{y + 14}" text-anchor="end">{label}</text>',
            (
                f'<rect x="{LABEL_WIDTH}" y="{y}" width="{length}" height="18"'
                f' fill="{COLOURS[program]}"/>'
            ),
            f'<text x="{LABEL_WIDTH + max(length, round(unit)) + 6}" y="{y + 14}">{ratio:.1f}x</text>',
        ]
    even = LABEL_WIDTH + round(unit)
    parts += [
        f'<path d="M{even} {TOP - 6}V{height - 26}" stroke="#24292f" stroke-dasharray="3"/>',
        f'<text x="{even}" y="{height - 10}" text-anchor="middle">as fast</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
