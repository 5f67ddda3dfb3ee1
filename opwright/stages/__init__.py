"""The stages. Each is an async function from state to an update, and knows when to skip."""
