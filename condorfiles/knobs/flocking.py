"""Knobs for sharing work between pools."""

from condorfiles.knobs.knob import Knob

KNOBS: tuple[Knob, ...] = ()
