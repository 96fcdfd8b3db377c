import sys

from tunescape.cli import main

sys.exit(main())
