"""Draw the demo's pictures. Each is returned as a data URI, so Label Studio needs no storage."""

import base64
import io
import math
import random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

_SIZE = 480  # drawn large and then halved, which smooths the edges
PIXELS = (_SIZE // 2, _SIZE // 2)


def ring(gap_degrees: float, haze: float, seed: int) -> str:
    """An eye chart's ring, with a gap or without, behind some haze from 0 to 1."""
    chance = random.Random(seed)
    picture = Image.new("RGB", (_SIZE, _SIZE), (238, 234, 224))
    pen = ImageDraw.Draw(picture)
    ink = chance.choice([(31, 78, 121), (140, 45, 40), (38, 104, 74), (92, 58, 130)])
    start = chance.uniform(0, 360)
    pen.arc((90, 90, _SIZE - 90, _SIZE - 90), start + gap_degrees, start + 360, fill=ink, width=42)
    for _ in range(round(90 * haze)):
        x, y, radius = chance.uniform(0, _SIZE), chance.uniform(0, _SIZE), chance.uniform(6, 20)
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=chance.choice([ink, (238, 234, 224)]))
    pixels = np.asarray(picture.filter(ImageFilter.GaussianBlur(1 + 7 * haze)), float)
    pixels += np.random.default_rng(seed).normal(0, 30 * haze, (_SIZE, _SIZE, 1))
    return _data_uri(Image.fromarray(pixels.clip(0, 255).astype("uint8")))


def landscape(blur: float, seed: int) -> str:
    """Hills and firs under an evening sky, out of focus by `blur` pixels."""
    chance = random.Random(seed)
    width, height = 640, 420
    zenith, horizon = chance.choice(
        [((36, 58, 120), (250, 176, 110)), ((70, 140, 210), (222, 238, 246)), ((72, 40, 104), (244, 140, 140))]
    )
    sky = np.linspace(zenith, horizon, height)[:, None, :].repeat(width, axis=1)
    picture = Image.fromarray(sky.astype("uint8"))
    pen = ImageDraw.Draw(picture)
    sun = chance.uniform(80, width - 80)
    pen.ellipse((sun - 36, 84, sun + 36, 156), fill=(255, 244, 200))
    for layer in range(4):
        shade = tuple(
            round(near + (far - near) * (3 - layer) / 5) for near, far in zip((14, 34, 40), horizon, strict=True)
        )
        waves = [(chance.uniform(40, 130), chance.uniform(0, 6), chance.uniform(6, 18)) for _ in range(3)]
        ridge = [
            (x, 200 + 55 * layer + sum(size * math.sin(x / length + phase) for length, phase, size in waves))
            for x in range(0, width + 8, 8)
        ]
        pen.polygon([(0, height), *ridge, (width, height)], fill=shade)
        for x, y in chance.sample(ridge, 7 * layer):
            tall = chance.uniform(10, 18) * layer
            pen.polygon([(x - tall / 4, y + 3), (x, y - tall), (x + tall / 4, y + 3)], fill=shade)
    return _data_uri(picture.filter(ImageFilter.GaussianBlur(blur)))


def shapes(objects: list[tuple[float, float, float, str]], seed: int) -> str:
    """Circles and squares. Each has its left edge, its top and its size in percent, and its name."""
    chance = random.Random(seed)
    picture = Image.new("RGB", (_SIZE, _SIZE), (238, 234, 224))
    pen = ImageDraw.Draw(picture)
    for x, y, side, name in objects:
        draw = pen.ellipse if name == "Circle" else pen.rectangle
        ink = chance.choice([(31, 78, 121), (140, 45, 40), (38, 104, 74), (205, 200, 188)])
        draw([edge * _SIZE / 100 for edge in (x, y, x + side, y + side)], fill=ink)
    return _data_uri(picture)


def _data_uri(picture: Image.Image) -> str:
    encoded = io.BytesIO()
    picture.reduce(2).save(encoded, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
