# The controller, the gateway and the programs that run in Jobs: `python -m grantry.PROGRAM`.
# With --build-arg EXTRA=egress it is the egress proxy instead, whose dependencies are kept apart.
ARG BASE=docker.io/library/python:3.13-slim-trixie
FROM ${BASE}

# Git makes a workspace's first commit.
RUN command -v git || { \
        apt-get update \
        && apt-get install --yes --no-install-recommends git \
        && rm -rf /var/lib/apt/lists/*; \
    }

ARG EXTRA=server
COPY requirements/${EXTRA}.txt /app/requirements.txt
# The optional secret is a CA bundle, for networks that inspect TLS.
# Pods cannot write byte code, so whatever is not compiled here is compiled again at every start.
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && folder() { python -c "import sysconfig; print(sysconfig.get_path('$1'))"; } \
    && python -m compileall -q "$(folder stdlib)" \
    && python -m pip install --no-cache-dir --no-deps -r /app/requirements.txt \
    && echo /app > "$(folder purelib)/grantry.pth"

COPY operator/grantry /app/grantry
# Imports make little garbage, and looking for it as often as Python would is a tenth of a pod's start.
RUN python -m compileall -q /app \
    && echo "import gc; gc.set_threshold(20_000)" \
        > "$(python -c "import sysconfig; print(sysconfig.get_path('purelib'))")/grantry-gc.pth"

# PYTHONSAFEPATH: never import from the working folder, which may be an agent's workspace.
ENV PYTHONSAFEPATH=1 PYTHONUNBUFFERED=1
USER 10001:10001
