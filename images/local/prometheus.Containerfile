# Debian's Prometheus and promtool, for the tests. As a pod, it installs and starts nothing on the machine.
ARG BASE=grantry-sandbox
FROM ${BASE}
USER 0
RUN apt-get update \
    && apt-get install --yes --no-install-recommends prometheus \
    && rm -rf /var/lib/apt/lists/* \
    && promtool --version
USER 1000:1000
