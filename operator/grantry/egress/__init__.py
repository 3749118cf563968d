"""The egress proxy: the door through which runs fetch URLs."""
