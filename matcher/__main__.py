"""`python -m offermatch` is the `offermatch` command."""

import sys

from offermatch.apps.cli import main

sys.exit(main())
