"""Put `connect`'s questions to the lead in the terminal."""

from crowdjury.actions.open_points import OpenPoint

_ANSWERS = {"y": True, "yes": True, "n": False, "no": False, "": None}


def ask(point: OpenPoint) -> OpenPoint:
    try:
        while (typed := input(f"{point['text']} [y/n, or Enter to decide later]: ").strip().lower()) not in _ANSWERS:
            pass
    except EOFError:
        return point
    return point | {"answer": _ANSWERS[typed]}
