import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageDraw, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

import fairline
from fairline.anonymisation.media import Sighting, cover_faces, inspect_media, is_media, runtime, yunet
from fairline.anonymisation.media.tracking import carried, faces_by_frame
from fairline.errors import InputError
from tests.support.needs import lacking, public_data

PHOTO, FACES_IN_PHOTO = "2008_002506.jpg", 3


@pytest.fixture(autouse=True)
def _detector():
    try:
        yunet.detect(np.zeros((64, 64, 3), np.uint8))
    except InputError as error:
        lacking(str(error))


@pytest.fixture
def av():
    try:
        import av
    except ImportError:
        lacking("needs PyAV")
    return av


@pytest.fixture
def photo():
    return Image.open(public_data("faces") / PHOTO).convert("RGB")


@pytest.fixture
def given(tmp_path):
    return tmp_path / "given"


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "copy"


def labelled():
    return json.loads((public_data("faces") / "boxes.json").read_text())


def uncovered(pixels, boxes, darkest=0):
    return [(x, y) for x, y, w, h in boxes if pixels[y : y + h, x : x + w].max() > darkest]


def write_video(av, path, kind, pictures, *, rate=25, sound=False, rotation=0):
    with av.open(str(path), "w", format=kind) as video:
        video.metadata["title"] = "Ada at home"
        height, width = pictures[0].shape[:2]
        codec = {"webm": "libvpx", "avi": "mpeg4"}.get(kind, "libx264")
        track = video.add_stream(codec, rate=rate, width=width, height=height, bit_rate=2_000_000)
        if rotation:
            track.set_display_rotation(rotation)
        if sound:
            audio = video.add_stream("aac", rate=8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 2000), np.float32), format="fltp", layout="mono")
            silence.sample_rate = 8000
            video.mux([*audio.encode(silence), *audio.encode(None)])
        for picture in pictures:
            video.mux(track.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        video.mux(track.encode(None))


def read_video(av, path):
    with av.open(str(path)) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        return frames, video.streams.video[0].guessed_rate, video.duration


@pytest.mark.parametrize("turns", range(4))
def test_every_face_is_covered_whichever_way_up(turns, given, copy):
    for name, boxes in labelled().items():
        Image.open(public_data("faces") / name).rotate(90 * turns, expand=True).save(given, "BMP")
        assert cover_faces(given, "a.bmp", copy, style="mask") >= len(boxes)
        assert uncovered(np.rot90(np.asarray(Image.open(copy)), -turns), boxes) == []


@pytest.mark.parametrize("style", ["pixelate", "blur"])
def test_no_face_is_detected_in_the_copy(style, copy):
    for name in labelled():
        cover_faces(public_data("faces") / name, name, copy, style=style)
        assert inspect_media(copy, name) == Sighting(0, [])


def test_a_close_up_and_small_faces_in_a_large_picture_are_found(photo, given):
    x, y, w, h = labelled()[PHOTO][0]
    photo.crop((x - 20, y - 30, x + w + 20, y + h + 20)).resize((900, 950)).save(given, "JPEG")
    assert inspect_media(given, "a.jpg").faces >= 1
    large = Image.new("RGB", (1800, 1000), "grey")
    large.paste(photo.reduce(3), (880, 760))
    large.save(given, "JPEG")
    assert inspect_media(given, "a.jpg").faces == FACES_IN_PHOTO


def test_metadata_is_named_and_dropped_and_orientation_applied(photo, given, copy):
    exif = Image.Exif()
    exif[Base.Artist], exif[Base.Orientation] = "Ada Author", 6
    exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] = (53.0, 20.0, 1.0)
    exif.get_ifd(IFD.Exif)[Base.BodySerialNumber] = "SN-123456"
    photo.rotate(90, expand=True).save(given, "JPEG", exif=exif, xmp=b"<PersonInImage>Tom</PersonInImage>")
    expected = ["GPS position", "artist", "serial number", "names of people shown"]
    assert inspect_media(given, "a.jpg") == Sighting(FACES_IN_PHOTO, expected)
    cover_faces(given, "a.jpg", copy)
    assert Image.open(copy).size == photo.size
    assert not any(word in copy.read_bytes() for word in (b"Exif", b"Ada Author", b"PersonInImage"))


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "RGBA"), ("PNG", "P"), ("PNG", "I;16"), ("JPEG", "CMYK"), ("JPEG", "L"), ("WEBP", "RGB"), ("TIFF", "F")],
)
def test_the_format_is_kept(kind, mode, photo, given, copy):
    deep = Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257)
    (deep if mode == "I;16" else photo.convert(mode)).save(given, kind)
    assert cover_faces(given, "a.png", copy) == FACES_IN_PHOTO
    assert (Image.open(copy).format, inspect_media(copy, "a.png")) == (kind, Sighting(0, []))


@pytest.mark.parametrize("kind", ["GIF", "TIFF", "PNG"])
def test_later_frames_of_a_picture_are_covered(kind, photo, given, copy):
    Image.new("RGB", photo.size).save(given, kind, save_all=True, append_images=[photo], duration=80)
    assert cover_faces(given, "a.gif", copy) == FACES_IN_PHOTO
    assert (Image.open(copy).n_frames, inspect_media(copy, "a.gif").faces) == (2, 0)


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (640, 480)])
def test_a_chart_shows_nobody(size, given):
    chart, notes = Image.new("RGB", size, "white"), PngImagePlugin.PngInfo()
    notes.add_text("Software", "Matplotlib")
    for x, y in np.random.default_rng(0).integers(0, 480, (40, 2)).tolist():
        ImageDraw.Draw(chart).circle((x, y), 12, "tan", "black")
    chart.save(given, "PNG", pnginfo=notes)
    assert inspect_media(given, "a.png") == Sighting(0, [])


@pytest.mark.parametrize("name", ["a.JPG", "a.mp4"])
def test_damage_is_reported(name, av, given):
    given.write_bytes((public_data("faces") / PHOTO).read_bytes()[:9000])
    assert is_media(name)
    with pytest.raises(InputError, match="damaged"):
        inspect_media(given, name)


def test_a_wrong_model_is_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRLINE_FACE_MODEL", str(tmp_path))
    with pytest.raises(InputError, match="FAIRLINE_FACE_MODEL"):
        inspect_media(public_data("faces") / PHOTO, PHOTO)
    (tmp_path / "other.onnx").write_bytes(b"no model")
    with pytest.raises(InputError, match="not a YuNet model"):
        inspect_media(public_data("faces") / PHOTO, PHOTO)


@pytest.mark.parametrize(("name", "kind"), [("a.mp4", "mp4"), ("a.webm", "webm"), ("a.avi", "avi"), ("a.mov", "mov")])
def test_video_keeps_its_length_and_rate(name, kind, av, photo, given, copy):
    write_video(av, given, kind, [np.asarray(photo.resize((240, 180)))] * 8, rate=Fraction(30000, 1001))
    assert cover_faces(given, name, copy) == FACES_IN_PHOTO
    (before, *timing), (after, *new_timing) = read_video(av, given), read_video(av, copy)
    assert (len(after), new_timing) == (len(before), timing)
    assert inspect_media(copy, name) == Sighting(0, [])


@pytest.mark.parametrize("keep_sound", [False, True])
def test_sound_is_dropped_unless_asked_for(keep_sound, av, given, copy):
    write_video(av, given, "mp4", [np.zeros((64, 64, 3), np.uint8)] * 6, sound=True)
    assert inspect_media(given, "a.mp4").metadata == ["description", "sound track"]
    cover_faces(given, "a.mp4", copy, keep_sound=keep_sound)
    assert inspect_media(copy, "a.mp4").metadata == ["sound track"] * keep_sound


@pytest.mark.parametrize("rotation", [0, -90])
def test_sideways_faces_are_covered_in_every_frame(rotation, av, photo, given, copy):
    upright = np.asarray(photo)[:320]
    write_video(av, given, "mp4", [np.rot90(frame) for frame in [upright * 0] * 2 + [upright] * 3], rotation=rotation)
    cover_faces(given, "a.mp4", copy, style="mask")
    for frame in read_video(av, copy)[0]:
        assert uncovered(frame if rotation else np.rot90(frame, -1), labelled()[PHOTO], darkest=30) == []


def test_a_face_in_a_single_frame_of_large_video_is_found(photo):
    empty, shown = Image.new("RGB", (1280, 720)), Image.new("RGB", (1280, 720))
    shown.paste(photo, (600, 200))
    before, during, after = faces_by_frame(np.asarray(frame)[..., ::-1].copy() for frame in (empty, shown, empty))
    assert (len(before), len(after)) == (0, 0)
    for x, y, w, h in labelled()[PHOTO]:
        centre = np.array([600 + x + w / 2, 200 + y + h / 2])
        assert ((during[:, :2] < centre) & (centre < during[:, 2:4])).all(axis=1).any()


def test_a_face_is_carried_across_missed_frames():
    face, nothing = np.array([[10.0, 10, 50, 50, 0.9]]), np.empty((0, 5))
    covered = [len(boxes) for boxes in carried([nothing] * 3 + [face] + [nothing] * 20, Fraction(24))]
    assert covered == [1] * 16 + [0] * 8


def holds_each_face(rectangles, faces):
    def holds(rectangle, face):
        return all(0 < face[i] + face[i + 2] / 2 - rectangle[i] < rectangle[i + 2] for i in (0, 1))

    return len(rectangles) == len(faces) and all(any(holds(one, face) for one in rectangles) for face in faces)


def test_upright_and_sideways_faces_in_one_picture_are_covered(photo, given, copy):
    both = Image.new("RGB", (photo.width + photo.height, photo.width))
    both.paste(photo)
    both.paste(photo.rotate(90, expand=True), (photo.width, 0))
    both.save(given, "BMP")
    assert cover_faces(given, "a.bmp", copy, style="mask") == 2 * FACES_IN_PHOTO
    pixels = np.asarray(Image.open(copy))
    for part in (pixels, np.rot90(pixels[:, photo.width :], -1)):
        assert uncovered(part, labelled()[PHOTO]) == []


def test_the_rebuilt_network_sees_what_its_makers_code_sees(photo):
    if not (fast := runtime.fast_detector()):
        lacking("needs yuface and onnxruntime")
    bgr = np.asarray(photo)[:352, :480, ::-1].copy()
    ours, theirs = (boxes[boxes[:, 0].argsort()] for boxes in (fast(bgr), yunet._through_yuface()(bgr)))
    assert ours[:, :4] == pytest.approx(theirs[:, :4], abs=2)  # yuface rounds down
    assert ours[:, 4] == pytest.approx(theirs[:, 4], abs=0.011)


def test_boxes_are_given_as_the_picture_or_video_is_shown(av, photo, given):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    photo.rotate(90, expand=True).save(given, "JPEG", exif=exif)
    assert holds_each_face(inspect_media(given, "a.jpg").boxes, labelled()[PHOTO])
    sideways = np.rot90(np.asarray(photo)[:320])
    write_video(av, given, "mp4", [sideways, sideways * 0], rotation=-90)
    assert holds_each_face(inspect_media(given, "a.mp4").boxes, labelled()[PHOTO])


def test_the_command_anonymises_a_picture(tmp_path):
    out = tmp_path / "out.jpeg"
    arguments = ["apply", public_data("faces") / PHOTO, "anonymise", "style=mask", "-o", out]
    done = subprocess.run([sys.executable, "-m", "fairline", *arguments], capture_output=True, text=True, check=True)
    assert done.stdout == f"{PHOTO}: Covered 3 faces, and removed the metadata.\n"
    assert uncovered(np.asarray(Image.open(out)), labelled()[PHOTO], darkest=30) == []


def test_apply_can_keep_the_sound(av, tmp_path):
    write_video(av, tmp_path / "a.mp4", "mp4", [np.zeros((64, 64, 3), np.uint8)] * 6, sound=True)
    fairline.apply(tmp_path / "a.mp4", "anonymise", keep_sound="true", out=tmp_path / "b.mp4")
    assert inspect_media(tmp_path / "b.mp4", "b.mp4").metadata == ["sound track"]


def test_a_folder_is_copied_without_what_cannot_be_anonymised(photo, given, copy, monkeypatch):
    monkeypatch.setenv("FAIRLINE_NAME_MODEL", "none")
    (given / "trip").mkdir(parents=True)
    for name in ("a.jpg", "trip/b.png"):
        photo.save(given / name)
    (given / "notes.txt").write_text("Write to ada@example.org about it.")
    (given / "people.csv").write_text("email,age\nada@example.org,36\n")
    (given / "broken.jpg").write_bytes(b"no picture")
    assert {"a.jpg", "trip/b.png", "notes.txt"} <= {span["where"] for span in fairline.scan(given)["spans"]}
    result = fairline.apply(given, "anonymise", style="blur", out=copy)
    written = sorted(path.relative_to(copy).as_posix() for path in copy.rglob("*") if path.is_file())
    assert written == list(result.files) == ["a.jpg", "notes.txt", "trip/b.png"]
    assert list(result.skipped) == ["broken.jpg", "people.csv"]
    assert (copy / "notes.txt").read_text() == "Write to [EMAIL] about it."
    assert not fairline.scan(copy)["personal"]


def test_a_table_in_a_text_file_is_still_treated_as_a_table(tmp_path):
    (source := tmp_path / "people.txt").write_text("email\tage\nada@example.org\t36\ntom@example.org\t40\n")
    fairline.apply(source, "anonymise", treatments={"email": "remove"}, out=tmp_path / "safe.csv")
    assert (tmp_path / "safe.csv").read_text().split() == ["age", "36", "40"]


@pytest.mark.parametrize(
    ("source", "out", "parameters", "message"),
    [
        ("a.jpg", None, {}, "where to write"),
        ("a.jpg", "a.jpg", {}, "replace the original"),
        ("a.jpg", "b.png", {}, "must end in .jpg"),
        ("a.jpg", "absent/b.jpg", {}, "Cannot copy"),
        ("a.jpg", "b.jpg", {"style": "smudge"}, "style"),
        ("absent.jpg", "b.jpg", {}, "no such file"),
        (".", "inner", {}, "inside the other"),
    ],
)
def test_a_copy_that_cannot_be_made_is_refused(source, out, parameters, message, photo, tmp_path):
    photo.save(tmp_path / "a.jpg")
    with pytest.raises(InputError, match=message):
        fairline.apply(tmp_path / source, "anonymise", out=out and tmp_path / out, **parameters)
    assert [path.name for path in tmp_path.iterdir()] == ["a.jpg"]


def test_the_scan_gives_the_box_of_each_face():
    found = fairline.scan(public_data("faces"))["faces"]
    assert len(found) >= 25
    assert all(len(face["box"]) == 4 and min(face["box"][2:]) > 0 and face["file"] for face in found)
