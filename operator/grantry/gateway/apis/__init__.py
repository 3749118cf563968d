"""The three model APIs: what a request may contain, and how an answer reports its usage. No I/O."""
