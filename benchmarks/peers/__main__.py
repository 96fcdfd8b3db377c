"""Run one of this folder's scripts in a peer's environment: PEER SCRIPT [ARGUMENT ...]"""

import subprocess
import sys

from benchmarks.peers import FOLDER, interpreter

peer, script, *arguments = sys.argv[1:]
sys.exit(subprocess.call([interpreter(peer), FOLDER / script, *arguments]))
