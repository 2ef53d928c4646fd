"""Generated problems."""

from collections.abc import Callable
from functools import partial

from .dataset import Dataset
from .functions import CURVES, HWANG, SMIEJA, curve, hwang, smieja
from .images import picture
from .logic import monks, parity
from .proteins import proteins
from .shapes import checkerboard, circles, moons, three_classes, xor
from .spirals import twin_spirals, two_spirals

# Display name → generator. Each takes the keywords size, noise, uneven and seed.
CATALOGUE: dict[str, Callable[..., Dataset]] = {
    "Two spirals": two_spirals,
    "Twin spirals": twin_spirals,
    "Moons": moons,
    "Circles": circles,
    "XOR": xor,
    "Checkerboard": checkerboard,
    "Three classes": three_classes,
    **{f"{shape.capitalize()} curve": partial(curve, shape) for shape in CURVES},
    **{f"Hwang's {function} function": partial(hwang, function) for function in HWANG},
    **{f"Smieja-style function {example}": partial(smieja, example) for example in SMIEJA},
}

__all__ = [
    "CATALOGUE",
    "Dataset",
    "checkerboard",
    "circles",
    "curve",
    "hwang",
    "monks",
    "moons",
    "parity",
    "picture",
    "proteins",
    "smieja",
    "three_classes",
    "twin_spirals",
    "two_spirals",
    "xor",
]
