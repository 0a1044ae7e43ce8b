"""Draws a size against the most that one UDP packet safely carries."""

import math

from django import template

from pqdns.sizes import SAFE_UDP_BYTES

register = template.Library()
# The scale is logarithmic: sizes run from 32 bytes to 44,000.
SMALLEST, LARGEST = 16, 65_535


def _percent(size: int) -> str:
    share = math.log(max(size, SMALLEST) / SMALLEST) / math.log(LARGEST / SMALLEST)
    return f"{100 * share:.1f}%"


@register.inclusion_tag("zones/bar.html")
def size_bar(label: str, size: int) -> dict[str, object]:
    return {
        "label": label,
        "size": size,
        "is_over": size > SAFE_UDP_BYTES,
        "width": _percent(size),
        "limit": _percent(SAFE_UDP_BYTES),
    }


@register.inclusion_tag("zones/scale.html")
def size_scale() -> dict[str, object]:
    return {"limit": _percent(SAFE_UDP_BYTES), "bytes": SAFE_UDP_BYTES}
