"""The fields of a picture that can identify someone."""

import re
from collections.abc import Iterator

from PIL import Image, ImageFile, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from fairline.anonymisation.documents.fields import names_somebody

_EXIF = {
    "artist": (Base.Artist, Base.XPAuthor),
    "copyright holder": (Base.Copyright,),
    "camera owner": (Base.CameraOwnerName,),
    "serial number": (Base.BodySerialNumber, Base.LensSerialNumber, Base.CameraSerialNumber, Base.ImageUniqueID),
    "camera maker's notes": (Base.MakerNote,),
    "description": (Base.ImageDescription, Base.XPTitle, Base.XPSubject, Base.XPKeywords),
    "comment": (Base.UserComment, Base.XPComment),
}
_XMP = {
    "GPS position": r"GPSL(at|ong)itude",
    "artist": r"dc:creator|:Artist|CreatorContactInfo|:Credit",
    "copyright holder": r"dc:rights",
    "camera owner": r"OwnerName",
    "serial number": r"SerialNumber",
    "names of people shown": r"PersonInImage|PersonDisplayName|mwg-rs:Name",
    "description": r"dc:(description|title|subject)",
    "thumbnail": r"xmpGImg:image|GImage:Data",
    "embedded video": r"MotionPhoto|MicroVideo",
}
_IPTC = {"artist": (80, 110, 118, 122), "copyright holder": (116,), "description": (25, 105, 120)}
_TEXT_CHUNKS = {
    "artist": ("author", "artist"),
    "copyright holder": ("copyright",),
    "description": ("title", "description"),
    "comment": ("comment",),
}
# What encoders and scientific programs write into comments and descriptions by themselves.
_BY_SOFTWARE = re.compile(
    r"created with (the )?gimp|creator: gd-jpeg.*|lavc[\d.]+|applemark|lead technologies.*|intel\(r\) .*"
    r'|file written by adobe.*|screenshot|imagej=.*|\{"shape": [^a-z]*\}|.',
    re.IGNORECASE | re.DOTALL,
)
_THUMBNAIL_RESOURCE = 0x040C


def identifying_fields(image: Image.Image) -> list[str]:
    return list(dict.fromkeys([*_in_exif(image), *_in_xmp(image), *_in_iptc(image), *_in_text(image)]))


def _in_exif(image: Image.Image) -> Iterator[str]:
    exif = image.getexif()
    if GPS.GPSLatitude in exif.get_ifd(IFD.GPSInfo):
        yield "GPS position"
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    yield from (what for what, keys in _EXIF.items() if any(_says_something(tags.get(key)) for key in keys))
    if Base.JpegIFOffset in exif.get_ifd(IFD.IFD1) or _THUMBNAIL_RESOURCE in image.info.get("photoshop", ()):
        yield "thumbnail"


def _in_xmp(image: Image.Image) -> Iterator[str]:
    xmp = _as_text(image.info.get("xmp"))
    return (what for what, sign in _XMP.items() if re.search(sign, xmp))


def _in_iptc(image: Image.Image) -> Iterator[str]:
    records = (IptcImagePlugin.getiptcinfo(image) if isinstance(image, ImageFile.ImageFile) else None) or {}
    return (what for what, keys in _IPTC.items() if any(records.get((2, key)) for key in keys))


def _in_text(image: Image.Image) -> Iterator[str]:
    chunks = {str(key).lower(): value for key, value in image.info.items()}
    return (what for what, keys in _TEXT_CHUNKS.items() if any(_says_something(chunks.get(key)) for key in keys))


def _says_something(value: object) -> bool:
    text = _as_text(value).removeprefix("ASCII").strip()
    return names_somebody(text) and not _BY_SOFTWARE.fullmatch(text)


def _as_text(value: object) -> str:
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value or "")).replace("\0", "")
