# The research environment of a run whose task or call names no image.
ARG BASE=docker.io/library/python:3.13-slim-trixie
FROM ${BASE}

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bash ca-certificates curl git procps \
    && rm -rf /var/lib/apt/lists/*

COPY requirements/sandbox.txt /tmp/requirements.txt
# The optional secret is a CA bundle, for networks that inspect TLS.
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && python -m pip install --no-cache-dir --no-deps -r /tmp/requirements.txt \
    && rm /tmp/requirements.txt \
    && useradd --uid 1000 --user-group --create-home --shell /bin/bash agent

USER 1000:1000
CMD ["bash"]
