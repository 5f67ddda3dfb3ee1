"""What an operator may import, and the rules that hold wherever one runs. Standard library only."""
