"""What lessons import by this path to set the global state."""

from .loader.torch_state import restore_settings, seed_everything

__all__ = ["restore_settings", "seed_everything"]
