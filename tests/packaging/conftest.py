import pytest

from harness import ROOT
from harness.installing import call, clone


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as it is now, committed."""
    folder = tmp_path_factory.mktemp("repository")
    call("git", "init", folder)
    call("git", "--work-tree", ROOT, "add", "--all", cwd=folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    call("git", *author, "commit", "--no-gpg-sign", "--message=Test", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def portable_packages(repository, tmp_path_factory):
    """The archive and the wheel, by kind. They share one build."""
    folder = tmp_path_factory.mktemp("portable")
    with clone(repository, folder) as source:
        package = source / "scripts/package"
        return {kind: call(package, kind, folder) for kind in ("portable", "wheel")}
