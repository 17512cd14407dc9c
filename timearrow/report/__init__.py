"""One HTML page about a folder of results, and its figures as files.

`overview`, `study` and `recordings` read the folder and choose the figures and tables. `page` fills
the templates in templates/, and `files` writes the same figures as SVG and PDF.
"""

from timearrow.report.write import write_report

__all__ = ["write_report"]
