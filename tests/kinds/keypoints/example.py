from kit.examples import Example
from kit.regions import KEYPOINTS, image_data, point

EXAMPLES = {
    "KeyPointLabels": Example(
        KEYPOINTS, image_data, [[point(10, 20, "nose"), point(60, 50, "tail")], [point(80, 80, "nose")], []]
    )
}
