"""What each step of a session does. None of them decides what comes next."""
