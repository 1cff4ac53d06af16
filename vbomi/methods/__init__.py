"""The optimisers. Nothing here imports torch until a method is built."""
