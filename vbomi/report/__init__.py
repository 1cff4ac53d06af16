"""The report of a study: one offline page, the same figures for a notebook, and a DataFrame. It needs no torch."""
