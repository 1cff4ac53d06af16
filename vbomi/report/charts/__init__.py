"""Plotly figures as plain dicts, which cost a run far less than its Figure objects would."""
