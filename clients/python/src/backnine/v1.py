"""Every message, enum and service stub of the protocol `backnine.v1`."""

from backnine.gen.v1 import *  # noqa: F403
