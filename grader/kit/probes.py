"""The probes that lessons import by this path."""

from .checks.probes import Refused, Task, call, gradients, gradients_of, ready_made, signature

__all__ = ["Refused", "Task", "call", "gradients", "gradients_of", "ready_made", "signature"]
