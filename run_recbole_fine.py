"""The same as `recbole-fine run`: python run_recbole_fine.py --model=FineRec --dataset=demo"""

import sys

from recbole_fine.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
