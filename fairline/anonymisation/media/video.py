"""Video: one pass to find the faces, and a second to cover them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.stream import VideoStream

from fairline.anonymisation.media.boxes import Boxes, Pixels, as_rectangles
from fairline.anonymisation.media.covering import cover_boxes
from fairline.anonymisation.media.faces import count_likely, likely
from fairline.anonymisation.media.kinds import VIDEO_FORMATS, Sighting, Style, suffix
from fairline.anonymisation.media.tracking import carried, faces_by_frame
from fairline.errors import InputError
from fairline.tables.limits import check_limit

_MAX_PIXELS = 1280 * 720 * 30 * 600  # ten minutes of 720p
_MAX_FRAME_PIXELS = 8192 * 4320
_TAGS = {
    "GPS position": r"location|gps|xyz",
    "artist": r"artist|author|composer|performer|director",
    "copyright holder": r"copyright",
    "serial number": r"serial|camera.identifier",
    "description": r"title|description|comment|synopsis",
}
_OTHER_TRACKS = {"audio": "sound track", "subtitle": "subtitles", "data": "data track", "attachment": "attached file"}
_ENCODERS = {"webm": ("libvpx-vp9", {"crf": "30", "b": "0", "deadline": "realtime", "cpu-used": "6"})}
_H264 = ("libx264", {"crf": "20", "preset": "veryfast"})


def inspect(path: Path, name: str) -> Sighting:
    with _opened(path, name) as source:
        fields = list(dict.fromkeys(_identifying_fields(source)))
        most = likely(max(_sightings(source), key=count_likely))
    with _opened(path, name) as source:  # only a decoded frame tells which way up the picture is shown
        return Sighting(len(most), fields, as_rectangles(most, next(_pictures(source))))


def cover(path: Path, name: str, target: Path, style: Style, *, keep_sound: bool) -> int:
    with _opened(path, name) as source:
        sightings = _sightings(source)
    with _opened(path, name) as source, av.open(str(target), "w", format=VIDEO_FORMATS[suffix(name)]) as copy:
        _rewrite(source, copy, carried(sightings, _rate(source.streams.video[0])), style, keep_sound=keep_sound)
    return max(map(count_likely, sightings))


@contextmanager
def _opened(path: Path, name: str) -> Iterator[InputContainer]:
    # Left to guess the format, FFmpeg would also follow a playlist to other files and hosts.
    options = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
    try:
        with av.open(str(path.absolute()), container_options=options, metadata_errors="replace") as source:
            if not source.streams.video:
                raise InputError(f"{name} holds no picture, and sound cannot be checked.")
            yield source
    except av.FFmpegError as error:
        raise InputError("The video is damaged, or in a format that cannot be handled.") from error


def _identifying_fields(source: InputContainer) -> Iterator[str]:
    tagged = [source.metadata, *(stream.metadata for stream in source.streams)]
    keys = " ".join(key for tags in tagged for key, value in tags.items() if value.strip())
    yield from (what for what, sign in _TAGS.items() if re.search(sign, keys, re.IGNORECASE))
    yield from (_OTHER_TRACKS[stream.type] for stream in source.streams if stream.type in _OTHER_TRACKS)
    if len(source.streams.video) > 1:
        yield "thumbnail or second picture track"


def _sightings(source: InputContainer) -> list[Boxes]:
    if not (sightings := list(faces_by_frame(_pictures(source)))):
        raise InputError("The video has no frames that can be read.")
    return sightings


def _pictures(source: InputContainer) -> Iterator[Pixels]:
    stream = source.streams.video[0]
    size, area = (stream.width, stream.height), stream.width * stream.height
    check_limit(area, _MAX_FRAME_PIXELS, "the pixels in a frame of video")
    for number, frame in enumerate(source.decode(stream), 1):
        check_limit(max(number, stream.frames) * area, _MAX_PIXELS, "the pixels in all the frames of a video")
        yield _upright(frame, size)


def _upright(frame: av.VideoFrame, size: tuple[int, int]) -> Pixels:
    """As a player shows it. The copy will have no rotation tag to do that."""
    bgr = frame.to_ndarray(format="bgr24", width=size[0], height=size[1])
    return np.ascontiguousarray(np.rot90(bgr, round(frame.rotation / 90)))


def _rate(stream: VideoStream) -> Fraction:
    return stream.guessed_rate or stream.average_rate or Fraction(25)


def _rewrite(
    source: InputContainer, copy: OutputContainer, boxes: Iterator[Boxes], style: Style, *, keep_sound: bool
) -> None:
    original = source.streams.video[0]
    picture = _picture_track(copy, original)
    sounds = {track.index: copy.add_stream_from_template(track) for track in source.streams.audio if keep_sound}
    timeline = _Timeline(original, by_count=copy.format.name == "avi")
    size = (original.width, original.height)  # a recorded call may change size as it goes
    waiting = []  # sound cannot be written until the first frame has settled the size of the picture
    for packet in source.demux():
        if packet.stream.index in sounds and packet.dts is not None:
            packet.stream = sounds[packet.stream.index]
            waiting.append(packet)
        elif packet.stream.index == original.index:
            for frame in original.decode(packet):
                pixels = _upright(frame, size)
                cover_boxes(pixels, next(boxes), style)
                if not picture.codec_context.is_open:
                    _fit(picture, pixels, original)
                copy.mux([*timeline.timed(picture.encode(timeline.frame(pixels, frame))), *waiting])
                waiting.clear()
    copy.mux([*timeline.timed(picture.encode(None)), *waiting])


def _picture_track(copy: OutputContainer, original: VideoStream) -> VideoStream:
    codec, options = _ENCODERS.get(copy.format.name, _H264)
    # Without reordered frames, every container can state the exact length.
    track = copy.add_stream(codec, rate=_rate(original), options=options | {"bf": "0"})
    assert isinstance(track, VideoStream)
    track.time_base = track.codec_context.time_base = original.time_base or 1 / _rate(original)
    return track


def _fit(track: VideoStream, pixels: Pixels, original: VideoStream) -> None:
    track.height, track.width = pixels.shape[:2]
    if shape := original.sample_aspect_ratio:
        track.codec_context.sample_aspect_ratio = shape if track.width == original.width else 1 / shape
    # The usual format halves the colour planes, which needs even sides.
    track.pix_fmt = "yuv444p" if track.width % 2 or track.height % 2 else "yuv420p"


class _Timeline:
    """Gives each frame of the copy the time and the duration that it had, so a variable frame rate is kept too."""

    def __init__(self, original: VideoStream, *, by_count: bool) -> None:
        self._unit = original.time_base or 1 / _rate(original)
        self._step = max(1, round(1 / (_rate(original) * self._unit)))
        self._by_count = by_count  # AVI stores no times
        self._last: int | None = None
        self._durations: dict[int | None, int] = {}

    def frame(self, pixels: Pixels, original: av.VideoFrame) -> av.VideoFrame:
        time = None if self._by_count else original.pts
        if time is None or (self._last is not None and time <= self._last):
            time = 0 if self._last is None else self._last + self._step
        frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
        frame.pts = self._last = time
        frame.time_base = self._unit
        self._durations[time] = original.duration or self._step
        return frame

    def timed(self, packets: list["av.Packet[VideoStream]"]) -> list["av.Packet[VideoStream]"]:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, self._step)
        return packets
