"""The worker's entry point. Any Python can parse this file, so an old one is refused by name."""

import os
import sys

TOO_OLD = 97  # The exit status that worker/mod.rs knows.

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit(TOO_OLD)

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

sys.dont_write_bytecode = True
from spkg_worker import bytecode  # noqa: E402

bytecode.use_for_library()
sys.dont_write_bytecode = False

if sys.argv[1:] == ["script"]:
    from spkg_worker.scripting.run import main

    main()
else:
    from spkg_worker.serve import serve

    serve()
