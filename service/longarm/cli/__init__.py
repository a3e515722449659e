"""The `longarm` command. Each subcommand is a thin layer in a file of its own."""
