from crowdjury.engines.regions.masks import MASK
from crowdjury.kinds.masks.rle import as_rle, packed
from kit.examples import Example
from kit.outlines import MASKS, SPLIT_MASKS, mask, painted, split_mask
from kit.regions import image_data

RING, ISLANDS = painted((20, 20, 100, 100), (40, 40, 60, 60)), painted((160, 0, 200, 50), (210, 150, 240, 200))
FAR = painted((300, 20, 400, 100))


def as_we_write(result):
    """One mask has many spellings as `rle`, and the contract compares those."""
    for item in result:
        size = {key: item[key] for key in ("original_width", "original_height")}
        item["value"] = item["value"] | {"rle": as_rle(MASK.outline(packed(item["value"] | size)))}
    return result


EXAMPLES = {
    title: Example(config, image_data, [as_we_write(draw(RING) + draw(ISLANDS, "dog")), as_we_write(draw(FAR)), []])
    for title, config, draw in (("BrushLabels", MASKS, mask), ("Brush with Labels", SPLIT_MASKS, split_mask))
}
