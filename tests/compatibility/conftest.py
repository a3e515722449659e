import pytest

from tests.compatibility.releases import every_release


@pytest.fixture(scope="module", params=every_release(), ids=lambda release: release.folder.name)
def release(request):
    return request.param
