"""The Python API. Its public names are those that `ontoshell` itself exports."""
