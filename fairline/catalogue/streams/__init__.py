"""Streams: datasets that grow reading by reading."""

from fairline.catalogue.streams.appending import append_batch
from fairline.catalogue.streams.cuts import request_cut
from fairline.catalogue.streams.queries import find_stream, readings_between
from fairline.catalogue.streams.settings import configure_stream

__all__ = ["append_batch", "configure_stream", "find_stream", "readings_between", "request_cut"]
