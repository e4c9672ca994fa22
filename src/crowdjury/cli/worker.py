"""crowdjury worker"""

import os

from crowdjury.cli.services import service_settings


def worker() -> None:
    """Run one worker, with the timer. Run more of them for more projects."""
    # The engines' arrays are small, and threads would only compete with other workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from crowdjury.labelstudio.client import LabelStudio
    from crowdjury.live.worker import work

    LabelStudio(service_settings())  # refuses a missing token now, not in every job
    work()
