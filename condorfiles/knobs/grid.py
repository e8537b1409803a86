"""Knobs of grid jobs."""

from condorfiles.knobs.knob import Knob

KNOBS: tuple[Knob, ...] = ()
