import os
import sys

os.execv("/bin/sh", ["sh", "generators/meson/setup", *sys.argv[1:]])
