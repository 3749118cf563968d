# Stands in for the public postgres:17 image where there is no registry: the same programs, user and paths.
ARG BASE=localhost/python:local
FROM ${BASE}

RUN groupadd --system --gid 999 postgres \
    && useradd --system --uid 999 --gid 999 --home-dir /var/lib/postgresql postgres \
    # The packages would otherwise bake a database and a TLS key into the image.
    && mkdir -p /etc/postgresql-common \
    && echo "create_main_cluster = false" > /etc/postgresql-common/createcluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql-17 \
    && rm -rf /var/lib/apt/lists/* /etc/ssl/private/* /etc/ssl/certs/ssl-cert-snakeoil.pem

ENV PATH=/usr/lib/postgresql/17/bin:${PATH} PGDATA=/var/lib/postgresql/data
USER 999:999
