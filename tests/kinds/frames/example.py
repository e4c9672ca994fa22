from kit.examples import Example
from kit.regions import FRAMES, frames, video_data

EXAMPLES = {
    "TimelineLabels": Example(
        FRAMES, video_data, [[frames(3, 12, "Run"), frames(20, 20, "Walk")], [frames(30, 45, "Run")], []]
    )
}
