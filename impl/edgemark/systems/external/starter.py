"""A small process that starts programs, one for each line of its input, and answers with their status and peak memory.

Linux counts the parent's memory into a child's peak, and a rank has a few hundred MiB. This file imports little, and
is run by its path.
"""

import json
import os
import subprocess
import sys


def serve() -> None:
    print("ready", flush=True)
    for line in sys.stdin:
        words, folder, variables = json.loads(line)
        os.chdir(folder)
        with open("stdout", "ab") as out, open("stderr", "ab") as err:  # noqa: PTH123
            try:
                env = os.environ | variables
                program = subprocess.Popen(words, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
                _, status, usage = os.wait4(program.pid, 0)
                program.returncode = os.waitstatus_to_exitcode(status)
                ending = program.returncode, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            except OSError as error:
                err.write(f"{error.strerror}\n".encode())
                ending = 126, 0
        print(json.dumps(ending), flush=True)


if __name__ == "__main__":
    serve()
