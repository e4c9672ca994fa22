from kit.examples import Example
from kit.outlines import BOTH_TOOLS, POLYGONS, polygon, split_polygon, square
from kit.regions import image_data, split_box

TRIANGLE = [[40, 10], [65.5, 20], [50, 60]]
EXAMPLES = {
    "PolygonLabels": Example(
        POLYGONS, image_data, [polygon(square(5)) + polygon(TRIANGLE, "dog"), polygon(square(70)), []]
    ),
    "Polygon and Rectangle with Labels": Example(
        BOTH_TOOLS, image_data, [split_box(5, "cat") + split_polygon(TRIANGLE, "dog"), split_polygon(square(70))]
    ),
}
