"""One HTML page about a folder of results.

gather.py reads the tables, figures.py draws them, and write.py fills the templates in page/.
"""

from timearrow.report.write import write_report

__all__ = ["write_report"]
