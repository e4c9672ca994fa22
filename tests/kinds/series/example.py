from kit.examples import Example
from kit.regions import SERIES, series_data, stretch

EXAMPLES = {
    "with an instant": Example(
        SERIES,
        series_data,
        [
            [stretch(20, 40, "Run"), stretch(60, 60, "Walk")],
            [stretch(70, 90, "Run")],
            [],
        ],
    )
}
