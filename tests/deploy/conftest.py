from tests.batch.conftest import out, recordings, undisturbed  # noqa: F401
