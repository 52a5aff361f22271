"""`python -m ldaspark`."""

import sys

from ldaspark.cli.main import main

sys.exit(main())
