"""The measurements behind bench/run."""
