"""Writing at a terminal: one more front end of a session, in which a person picks each verb."""
