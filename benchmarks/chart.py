"""Draws the figures that have bars, each to a scale of its own."""

from xml.sax.saxutils import escape

_COLOURS = {"flumi": "#0b6bcb", "upstream": "#c2570c", "nginx": "#8c959f"}
_PANEL_WIDTH, _BAR_WIDTH, _ROW = 400, 220, 18
_PANEL_HEIGHT = 5 * _ROW


def svg(figures):
    parts = []
    for number, figure in enumerate(figures):
        left, top = 16 + number % 2 * _PANEL_WIDTH, 24 + number // 2 * _PANEL_HEIGHT
        parts.append(f'<text x="{left}" y="{top}" font-weight="bold">{escape(figure.work)}</text>')
        for row, (name, value) in enumerate(figure.bars.items(), 1):
            y, width = top + row * _ROW, _BAR_WIDTH * value / (max(figure.bars.values()) or 1)
            label = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
            parts += [
                f'<text x="{left}" y="{y}">{name}</text>',
                f'<rect x="{left + 70}" y="{y - 11}" width="{width:.1f}" height="13"'
                f' fill="{_COLOURS[name]}"/>',
                f'<text x="{left + 76 + width:.0f}" y="{y}">{label}</text>',
            ]
    size = f'width="{2 * _PANEL_WIDTH}" height="{(len(figures) + 1) // 2 * _PANEL_HEIGHT}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
