"""WAV and other lossless sound files, through libsndfile."""

from collections.abc import Iterator
from dataclasses import replace

import soundfile

from timearrow.core.arrays import Floats
from timearrow.io.files import File
from timearrow.io.limits import check_unpacked
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.recordings.stamps import Timing
from timearrow.io.recordings.streams import Channel, Stream, streams_source
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source
from timearrow.io.staging.stored_array import block_length

_BITS = {"PCM_U8": 8, "PCM_S8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
_MEMORYLESS = (*_BITS, "FLOAT", "DOUBLE", "ULAW", "ALAW")


def read_audio(file: File, sides: SideInfo, settings: ReadSettings, staging: str) -> Source:
    """Integer samples keep their stored values, which libsndfile scales to between -1 and 1."""
    with soundfile.SoundFile(file.path) as sound:
        check_unpacked(sound.frames * sound.channels, file.size())
        scale = 2.0 ** (_BITS.get(sound.subtype, 1) - 1)

        def blocks() -> Iterator[Floats]:
            while len(block := sound.read(block_length(sound.channels), always_2d=True)):
                yield block.T * scale

        stream = Stream(
            [Channel(str(number)) for number in range(sound.channels)],
            blocks(),
            Timing.regular(float(sound.samplerate)),
            dtype="<f8" if sound.subtype in ("PCM_32", "DOUBLE") else "<f4",
        )
        source = streams_source([stream], [], None, sides, settings, staging)
        if sound.subtype in _MEMORYLESS:
            return source
        note = f"Its coding, {sound.subtype_info}, is lossy and may add an arrow of its own."
        return replace(source, notes=(note, *source.notes))
