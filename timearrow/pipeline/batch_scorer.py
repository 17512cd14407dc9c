"""Takes loaded windows through the analyses and then through pooling. Importing it loads Numba."""

import pyarrow as pa

from timearrow.analyses.schemas import SCHEMAS, scores_table
from timearrow.analyses.scoring import Scorer
from timearrow.analyses.settings import ScoreSettings
from timearrow.core.batch import Batch
from timearrow.core.folder_names import WINDOWS
from timearrow.pooling.pool import Pool, group_rows
from timearrow.pooling.summary import Summary, concatenate
from timearrow.windows.index import WindowIndex, Windows


class BatchScorer:
    """It keeps no state between batches, so a failure on one input cannot spoil another's sums."""

    def __init__(self, settings: ScoreSettings) -> None:
        self._scorer, self.pool = Scorer(settings), Pool(settings)

    def load_kernels(self) -> None:
        self._scorer.load_kernels("pooling")

    def score(self, windows: Windows) -> tuple[pa.Table, Summary]:
        """The rows of `windows` and their summary. All the inputs have conditions, or none has."""
        scored = list(self._scorer.score(Batch(windows.values, windows.offsets), windows))
        columns = [*windows.places.columns, *scores_table(each.columns for each in scored).columns]
        return pa.table(columns, schema=SCHEMAS[WINDOWS]), self.pool.summarise(windows, scored)

    def score_groups(self, index: WindowIndex) -> Summary:
        """What the analyses find in an input's groups of channels."""
        if not (groups := index.screened_groups()):
            return {}
        identity = index.identity()
        return concatenate(
            group_rows(identity, table, columns)
            for each in self._scorer.statistics.values()
            for table, columns in each.score_groups(groups).items()
        )
