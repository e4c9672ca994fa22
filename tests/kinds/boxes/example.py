from kit.examples import Example
from kit.regions import BOXES, SPLIT_BOXES, box, image_data, split_box

EXAMPLES = {
    "RectangleLabels": Example(BOXES, image_data, [box(5, "cat") + box(40, "dog"), box(70, "cat"), []]),
    "Rectangle with Labels": Example(
        SPLIT_BOXES, image_data, [split_box(5, "cat") + split_box(40, "dog"), split_box(70, "cat")]
    ),
}
