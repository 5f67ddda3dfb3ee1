"""The work on text that the library's operators share, one subject a module.

Only an operator imports these, so they may import packages. Users' saved copies of library
operators import them too, so their public names stay. An export joins them into one file, so no
two of them may define the same name.
"""
