"""What runs inside the worker. Nothing here is trusted once the operator has loaded."""
