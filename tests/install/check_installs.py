"""Install as users do, each time into a new environment outside the checkout, and run the demo there.

`make test-install` runs this. Each case downloads torch, and removes its environment afterwards.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from urllib.request import urlopen

import pytest

DEMO = (
    "run --dataset=demo --model=FineRecPlus,FineRec,Cooccurrence,SASRec --epochs=1 --age_filter --output=run"
)


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self._variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self._variables["PYTHONWARNINGS"] = "ignore::SyntaxWarning"  # RecBole's, seen only under --no-compile

    def install(self, python, *requirements):
        subprocess.run([python, "-m", "venv", self.folder / "venv"], check=True)
        self.pip("install", "--no-compile", *requirements)
        self.pip("check")

    def pip(self, *arguments):
        process = self.start("pip", *arguments)
        output, errors = process.communicate()
        assert process.returncode == 0, output[-3000:] + errors[-1000:]
        return output

    def start(self, program, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        line = [self.folder / "venv" / "bin" / program, *arguments]
        return subprocess.Popen(line, cwd=self.folder, env=self._variables, **pipes)

    def run(self, line, status=0):
        """Standard output, or standard error if the command is meant to fail."""
        process = self.start("recbole-fine", *line.split())
        output, errors = process.communicate()
        assert process.returncode == status and not re.search("Traceback|Warning", errors), errors
        return errors if status else output

    def versions(self):
        listed = json.loads(self.pip("list", "--format=json"))
        return {package["name"].lower(): package["version"] for package in listed}

    def check_demo(self):
        assert "FineRecPlus + age filter" in self.run(DEMO)
        assert (self.folder / "run" / "report.html").stat().st_size > 10_000
        for model in ("FineRecPlus", "SASRec"):
            items = json.loads(self.run(f"recommend run --model={model} --user=family-145 --explain --json"))
            assert len(items) == 10 and all(item["reasons"] for item in items)

    def check_extras(self):
        assert "ItemKNN" in self.run("run --dataset=demo --model=ItemKNN --tune=2")
        with self.start("recbole-fine", "serve", "run", "--model=FineRecPlus", "--port=0") as server:
            try:
                found = (re.search(r"http://127\.0\.0\.1:\d+/", line) for line in server.stderr)
                address = next(filter(None, found))[0]
                assert b"<title>" in urlopen(address, timeout=30).read()
                assert json.load(urlopen(f"{address}similar?item=item-2", timeout=30))
            finally:
                server.terminate()


@pytest.fixture
def environment(tmp_path):
    yield Environment(tmp_path)
    shutil.rmtree(tmp_path)


def test_a_wheel_without_extras(environment, repository, wheel):
    environment.install(sys.executable, wheel, f"--constraint={repository}/constraints.txt")
    environment.check_demo()
    for line in ("run --dataset=demo --tune=2", "serve run", "run --dataset=demo --cluster=127.0.0.1:9"):
        advice = re.search(r"Run: pip install (.*)", environment.run(line, status=2).splitlines()[-1])
        environment.pip("install", "--no-compile", *advice[1].split())
    environment.check_extras()
    environment.pip("uninstall", "--yes", "recbole-fine")  # a clone runs wherever the libraries are
    script = environment.start("python", repository / "run_recbole_fine.py", "--dataset=demo", "--model=Pop")
    assert "Test results on demo" in script.communicate()[0]


def test_a_git_url_with_the_oldest_versions_allowed(environment, repository, tmp_path):
    lowest = re.findall(r'"([\w-]+)>=([\d.]+)', (repository / "setup.py").read_text())
    (tmp_path / "lowest.txt").write_text("".join(f"{name}=={version}\n" for name, version in lowest))
    address = f"recbole-fine[tune,serve,cluster] @ git+file://localhost{repository}"  # pip 23 wants a host
    environment.install(sys.executable, address, "--constraint=lowest.txt")
    assert environment.versions()["recbole"] == "1.2.0"
    environment.check_demo()
    environment.check_extras()


@pytest.mark.parametrize("python", os.environ.get("OTHER_PYTHONS", "").split())
def test_another_python_with_what_pip_chooses(python, environment, repository):
    environment.install(python, f"{repository}[tune,serve,cluster]")
    print(environment.versions())
    environment.check_demo()
    environment.check_extras()
