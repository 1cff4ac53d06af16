"""vbomi behind the interfaces of other libraries."""
