"""`python -m recbole_fine.cli`."""

from recbole_fine.cli import main

raise SystemExit(main())
