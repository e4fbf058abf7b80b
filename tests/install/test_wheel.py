import subprocess
from zipfile import ZipFile


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(repository, wheel):
    listing = ["git", "ls-files", "dataset_prep", "recbole_fine", "properties"]
    sources = subprocess.check_output(listing, cwd=repository, text=True).splitlines()
    with ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert {name.replace("recbole_fine/_properties/", "properties/") for name in packed} == set(sources)
