"""Jinja templates: layout only. Decisions are made in `treecompile.lowering`."""
