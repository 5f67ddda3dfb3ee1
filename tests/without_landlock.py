"""Runs a command as on a kernel with no Landlock: python -m tests.without_landlock COMMAND..."""

import errno
import os
import sys

import pyseccomp

if __name__ == "__main__":
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    rules.load()
    os.execvp(sys.argv[1], sys.argv[1:])
