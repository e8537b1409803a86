"""Knobs of pilot workers."""

from condorfiles.knobs.knob import Knob

KNOBS: tuple[Knob, ...] = ()
