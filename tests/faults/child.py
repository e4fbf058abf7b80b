"""A command in a process of its own, which may be killed while it saves or be short of room."""

import os
import resource
import signal
import sys
import threading
from pathlib import Path

from tqdm import tqdm

from dataset_prep.opinions.builtin import BuiltinExtractor
from recbole_fine.cli import main

BATCH = 100  # reviews; so that a small file is extracted in several batches


def run_command(line, folder, output, spared, largest_file):
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(output.fileno(), 2)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which would outlive a kill
    BuiltinExtractor.batch_size = BATCH
    extract = BuiltinExtractor.extract

    def counted(extractor, texts):
        print("A batch is extracted", file=sys.stderr, flush=True)
        return extract(extractor, texts)

    BuiltinExtractor.extract = counted
    if largest_file is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if spared is not None:
        sys.addaudithook(_killer(Path(folder), spared))
    sys.exit(main(line.split()))


def _killer(folder, spared):
    """Dies where a new name is about to appear, having written half the file, unless `spared` has it."""

    def hook(event, arguments):
        if event != "os.rename":
            return
        partial, target = (Path(name).absolute() for name in arguments[:2])
        if target.is_relative_to(folder) and str(target.relative_to(folder)) not in spared:
            if partial.is_file():
                os.truncate(partial, partial.stat().st_size // 2)
            print(f"\n{target.relative_to(folder)}", file=sys.stderr, flush=True)
            os.kill(os.getpid(), signal.SIGKILL)

    return hook
