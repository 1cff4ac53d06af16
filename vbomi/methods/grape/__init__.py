"""GRAPE as a Method: its settings, and the module that runs the stages of `vbomi_grape`."""
