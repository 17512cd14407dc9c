from tests.pipeline.conftest import out, recordings, undisturbed  # noqa: F401
