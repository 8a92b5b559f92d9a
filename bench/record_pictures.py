"""Writes the file against which package picture checks itself: tiny made-up images, and what Pillow makes of them.

    python bench/record_pictures.py data/picture/testdata/pillow.json

Each image is turned upright, converted to RGB, resized and cropped.
"""

import base64
import io
import json
import random
import sys
from collections.abc import Iterator

from PIL import ExifTags, Image, ImageOps

FILTERS = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC]  # in the order of picture.Filter
Size = tuple[int, int]
Box = tuple[int, int, int, int]
Record = dict[str, object]


def noise(mode: str, size: Size = (13, 9)) -> Image.Image:
    image = Image.frombytes(mode, size, random.randbytes(4 * size[0] * size[1]))
    if mode == "P":
        image = image.point(lambda index: index % 16)
        image.putpalette(random.randbytes(3 * 16))
    return image


def saved(image: Image.Image, kind: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def exif(orientation: int, endian: str) -> bytes:
    tags = Image.Exif()
    tags.endian = endian
    tags[ExifTags.Base.Make] = "made up"
    tags[ExifTags.Base.Orientation] = orientation
    return bytes(tags.tobytes())


def record(name: str, file: bytes, size: Size | None = None, crop: Box | None = None, resampling: int = 1) -> Record:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    if image.mode == "I;16":  # Pillow would clip it to 255, so keep the high bytes
        image = Image.frombytes("L", image.size, image.tobytes()[1::2])
    size = size or image.size
    crop = crop or (0, 0, *size)
    pixels = image.convert("RGB").resize(size, FILTERS[resampling]).crop(crop).tobytes()
    encoded = {"File": base64.b64encode(file).decode(), "RGB": base64.b64encode(pixels).decode()}
    return {"Name": name, "Size": size, "Crop": crop, "Filter": resampling, **encoded}


def records() -> Iterator[Record]:
    for resampling in range(len(FILTERS)):
        for size in [(5, 4), (1, 1), (13, 3), (4, 14)]:
            yield record(f"to {size}, filter {resampling}", saved(noise("RGB"), "PNG"), size, None, resampling)
        yield record(f"enlarged, filter {resampling}", saved(noise("RGB", (5, 4)), "PNG"), (15, 31), (2, 20, 15, 31), resampling)
    yield record("crop past the edges", saved(noise("RGB"), "PNG"), (5, 4), (-2, -1, 7, 6))
    yield record("crop outside", saved(noise("L"), "PNG"), (5, 4), (6, 0, 8, 2))
    yield record("tall", saved(noise("L", (3, 310)), "PNG"), (5, 40))
    yield record("tall once turned", saved(noise("L", (310, 3)), "PNG", exif=exif(6, "<")), (5, 40))
    yield record("strip", saved(noise("L", (1, 300)), "PNG"), (8, 2400), (1, 1197, 7, 1203))
    for orientation in range(1, 10):
        file = saved(noise("RGB"), "PNG", exif=exif(orientation, "<>"[orientation % 2]))
        yield record(f"orientation {orientation}", file, (7, 6), (1, 2, 7, 5))

    for mode in ["1", "L", "LA", "P", "RGBA", "I;16"]:
        yield record(f"PNG {mode}", saved(noise(mode), "PNG"))
    yield record("PNG with a transparent colour", saved(noise("P"), "PNG", transparency=3))
    yield record("GIF", saved(noise("P"), "GIF"))
    transparent = saved(noise("P"), "GIF", transparency=3, comment="made up")
    yield record("GIF with a transparent colour", transparent)
    yield record("GIF with a small frame", transparent[:6] + bytes([15, 0, 10, 0]) + transparent[10:])
    yield record("GIF of two frames", saved(noise("P"), "GIF", save_all=True, append_images=[noise("P")]))

    def jpeg(mode: str, size: Size = (13, 9), **options: object) -> bytes:
        return saved(noise(mode, size), "JPEG", quality=90, optimize=True, **options)

    for subsampling in ["4:4:4", "4:2:2", "4:2:0"]:
        yield record(f"JPEG {subsampling}", jpeg("RGB", subsampling=subsampling))
    yield record("JPEG of even size", jpeg("RGB", (18, 6)), None, (3, 1, 18, 6))
    yield record("JPEG too narrow to smooth", jpeg("RGB", (4, 6)))
    yield record("JPEG progressive", jpeg("RGB", progressive=True))
    yield record("JPEG grey", jpeg("L"))
    yield record("JPEG CMYK", jpeg("CMYK"))
    yield record("JPEG turned by EXIF", jpeg("RGB", exif=exif(6, ">")))
    yield record("JPEG turned by XMP", jpeg("RGB", xmp=b'<rdf:Description tiff:Orientation="8"/>'))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    random.seed(0)
    with open(sys.argv[1], "w") as output:
        output.write("[\n" + ",\n".join(json.dumps(r) for r in records()) + "\n]\n")
