"""Boxes on a page: the image once for each answer."""

from crowdjury.kinds.boxes.coco import image_field
from crowdjury.kinds.regions.view import RegionView


class BoxView(RegionView):
    image_field = staticmethod(image_field)
