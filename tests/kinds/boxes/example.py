from kit.examples import Example

IMAGE, LABELS = '<Image name="image" value="$image"/>', '<Label value="cat"/><Label value="dog"/>'
CONFIG = f'<View><RectangleLabels name="label" toName="image">{LABELS}</RectangleLabels>{IMAGE}</View>'
SPLIT = (
    f'<View><Labels name="label" toName="image">{LABELS}</Labels><Rectangle name="rect" toName="image"/>{IMAGE}</View>'
)


def data(number):
    return {"image": f"s3://pets/{number}.png"}


def item(control, tag, x, **more):
    value = {"x": x, "y": 10, "width": 20.5, "height": 40, "rotation": 0} | more
    size = {"original_width": 400, "original_height": 200, "image_rotation": 0}
    return size | {"id": f"at{x}", "from_name": control, "to_name": "image", "type": tag, "value": value}


def box(x, label, **more):
    return [item("label", "rectanglelabels", x, rectanglelabels=[label], **more)]


def split_box(x, label):
    return [item("rect", "rectangle", x), item("label", "labels", x, labels=[label])]


EXAMPLES = {
    "RectangleLabels": Example(CONFIG, data, [box(5, "cat") + box(40, "dog"), box(70, "cat"), []]),
    "Rectangle with Labels": Example(SPLIT, data, [split_box(5, "cat") + split_box(40, "dog"), split_box(70, "cat")]),
}
