"""`python -m offermatch` is the `offermatch` command."""

import sys

from offermatch.cli import main

sys.exit(main())
