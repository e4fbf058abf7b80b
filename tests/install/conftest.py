import shutil
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def repository(pytestconfig, tmp_path_factory):
    """A git repository of the files here that git does not ignore, as they now are."""
    root, folder = pytestconfig.rootpath, tmp_path_factory.mktemp("repository")
    if not (root / ".git").exists():
        pytest.skip("this is no clone")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=root, text=True).splitlines():
        if (root / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, folder / name)
    for line in ("init -q", "add .", "-c user.name=test -c user.email=test@localhost commit -qm copy"):
        subprocess.run(["git", *line.split()], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    """Built from the source archive, so that a file missing from either is missed."""
    folder = tmp_path_factory.mktemp("dist")

    def build(kind, source):
        code = f"import sys, setuptools.build_meta as backend; backend.build_{kind}(sys.argv[1])"
        subprocess.run([sys.executable, "-c", code, folder], cwd=source, check=True)

    build("sdist", repository)
    (archive,) = folder.glob("*.tar.gz")
    subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)
    build("wheel", folder / archive.name.removesuffix(".tar.gz"))
    return next(folder.glob("*.whl"))
