"""What a study says about an input beyond its own file: whose it is, and of which task."""

from dataclasses import replace

from timearrow.io.bids import entities_of
from timearrow.io.inputs import Input
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source


def in_its_study(source: Source, input: Input, settings: ReadSettings) -> Source:
    return replace(source, entities=entities_of(input.file.name if input.file else ""))
