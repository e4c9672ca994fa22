from pathlib import Path

import pytest

from crowdjury.errors import UserError
from crowdjury.importers.items import read_items


@pytest.mark.parametrize(
    ("name", "text", "items"),
    [
        ("list.txt", "\ufeff007\r\n\r\n oak, red \r\n", ["007", "oak, red"]),
        ("list.json", '["oak", {"name": "elm"}]', ["oak", {"name": "elm"}]),
        ("list.csv", "Trees\n\nname;image\noak;oak.png\n", [{"name": "oak", "image": "oak.png"}]),
    ],
)
def test_items_come_as_lines_json_or_a_table(name, text, items):
    Path(name).write_text(text)
    assert read_items(Path(name)) == items


def test_json_of_another_shape_is_refused():
    Path("list.json").write_text('{"oak": 1}')
    with pytest.raises(UserError, match="JSON list of texts"):
        read_items(Path("list.json"))
