import pytest


@pytest.fixture(scope="package", autouse=True)
def _offline_datasets(tmp_path_factory):
    """Keeps the user's dataset cache and Weaviate server out of these tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_DATASETS_CACHE", str(tmp_path_factory.mktemp("datasets")))
        patch.setenv("HF_DATASETS_OFFLINE", "1")
        for name in ("WV_URL", "WV_PORT", "WV_GRPC_PORT", "WV_API_KEY"):
            patch.delenv(name, raising=False)
        yield
