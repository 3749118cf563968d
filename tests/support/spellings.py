"""The ways of writing one URL that a block rule must see through."""


def _encoded(text):
    return "".join(c if c in "/?=&" else f"%{ord(c):02X}" for c in text)


def spellings(url):
    """`url` has no scheme. Returns {what was changed: the whole URL}."""
    host, _, rest = url.partition("/")
    path, mark, query = rest.partition("?")
    return {
        "plain": f"https://{host}/{rest}",
        "scheme": f"http://{host}/{rest}",
        "upper case": f"HTTPS://{url.upper()}",
        "lower case": f"https://{url.lower()}",
        "www": f"https://www.{host}/{rest}",
        "port": f"https://{host}:8443/{rest}",
        "last dot": f"https://{host}./{rest}",
        "user": f"https://someone:secret@{host}/{rest}",
        "encoded": f"https://{host}/{_encoded(rest)}",
        "encoded twice": f"https://{host}/{_encoded(rest).replace('%', '%25')}",
        "encoded slashes": f"https://{host}/{path.replace('/', '%2f')}{mark}{query}",
        "dot": f"https://{host}/./{path.replace('/', '/./')}{mark}{query}",
        "dots": f"https://{host}/a/../{path.replace('/', '/b/../')}{mark}{query}",
        "doubled slashes": f"https://{host}//{path.replace('/', '//')}{mark}{query}",
        "another parameter": f"https://{host}/{path}?first=1&{query}",
        "no last slash": f"https://{host}/{path.removesuffix('/')}{mark}{query}",
        "several": f"HTTP://WWW.{host.upper()}:80//./{_encoded(rest.swapcase())}",
    }


def example_of(rule):
    """A URL that the rule is meant for."""
    return "mirror.example/" + rule.strip("*").replace("*", "-of-") + ".html" if "*" in rule else rule
