from kit.examples import Example
from kit.regions import SEGMENTS, audio_data, segment

EXAMPLES = {
    "Labels on an Audio": Example(
        SEGMENTS,
        audio_data,
        [[segment(0.25, 1.5, "Speech"), segment(2, 2.75, "Noise")], [segment(3, 3.5, "Speech")], []],
    )
}
