"""What an operator may import, and the rules that hold wherever one runs.

Only `text`, which operators alone import, loads more than the standard library.
"""
