"""GRAPE's mathematics and stages, on the unit cube."""
