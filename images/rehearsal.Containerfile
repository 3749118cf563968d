# The scripted model of the demo and the tests. Not part of the product.
ARG BASE=localhost/grantry:local
FROM ${BASE}

COPY hack /app/hack
CMD ["python", "-m", "hack.rehearsal", "--port", "8000"]
