"""A run that went wrong, step by step: a table for the terminal, and a picture for a notebook or a page."""

import html
import math
from dataclasses import dataclass

_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" font-family="sans-serif">{2}</svg>'
_TEXT = '<text x="{:.1f}" y="{:.1f}" font-size="12" text-anchor="middle">{}</text>'
_BOX = '<path d="M{0:.1f} {1:.1f}h{2:.1f}v{3:.1f}h-{2:.1f}z" fill="{4}" stroke="{4}"/>'
_LEFT, _AXIS, _WANTED, _RIGHT, _WRONG = 84, "#c8ccd2", "#a9e0bd", "#3b6fc4", "#d23c1e"


@dataclass
class Steps:
    # A number for each step. A stored result has None for one that is not finite.
    columns: dict[str, list[float | None]]
    # For each step, [least, most] for the last column, or [] where anything goes.
    wanted: list[list[float]]

    def text(self) -> str:
        bands = [" to ".join(map(_short, band)) for band in self.wanted]
        numbers = zip(*(map(_short, values) for values in self.columns.values()), bands, strict=True)
        rows = [["step", *self.columns, "wanted"], *([str(t), *row] for t, row in enumerate(numbers, 1))]
        rows = rows if len(bands) <= 14 else [*rows[:6], ["..."] * len(rows[0]), *rows[-5:]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  " + "  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)

    def svg(self) -> str:
        """Draw a lane of bars for each column. The last is taller, and has what was wanted in green."""
        count, top = len(self.wanted), 26
        gap, width = min(52, 468 / count), _LEFT + min(52 * count, 468) + 24
        # Where the steps are too close for a number each, only some have one, counting back from the last.
        numbered = range(count)[:: -math.ceil(52 / gap)]
        middles = [_LEFT + gap * (t + 0.5) for t in range(count)]
        parts = [_TEXT.format(42, 16, "step"), *(_TEXT.format(middles[t], 16, t + 1) for t in numbered)]
        for lane, (name, column) in enumerate(self.columns.items(), 1):
            bands, height = (self.wanted, 110) if lane == len(self.columns) else ([[]] * count, 26)
            values = [value if value and math.isfinite(value) else 0 for value in column]
            reach = [0, *values, *([end for band in bands for end in band] or [1])]
            scale = height / (max(reach) - min(reach) or 1)
            zero = top + max(reach) * scale
            parts.append(_BOX.format(4, top - 4, width - 8, height + 22, "#f3f5f8"))
            parts.append(_TEXT.format(42, top + height / 2 + 10, html.escape(name)))
            parts.append(_BOX.format(_LEFT, zero, gap * count, 0, _AXIS))
            for x, value, band in zip(middles, values, bands, strict=True):
                if band:
                    low, high = (zero - end * scale for end in band)
                    parts.append(_BOX.format(x - gap / 2, low, gap, high - low, _WANTED))
                colour = _WRONG if band and not band[0] <= value <= band[1] else _RIGHT
                parts.append(_BOX.format(x - gap / 5, zero, 0.4 * gap, -value * scale, colour))
            parts += [_TEXT.format(middles[t], top + height + 14, _short(column[t])) for t in numbered]
            top += height + 26
        parts += [_BOX.format(14, top - 30, 56, 16, _WANTED), _TEXT.format(42, top - 18, "wanted")]
        return _SVG.format(width, top, _BOX.format(0, 0, width, top, "#fff") + "".join(parts))


def _short(value: float | None) -> str:
    return "nan" if value is None else f"{round(value, 3) + 0:g}"
