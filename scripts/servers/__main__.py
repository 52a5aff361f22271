"""`python scripts/servers install` fetches the servers. It needs Maven, npm and micromamba."""

import sys

from tools import install

if sys.argv[1:] != ["install"]:
    sys.exit(__doc__)
install()
