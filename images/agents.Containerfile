# A research environment with the Codex and Claude Code programs, for the agent types Codex and ClaudeCode.
# BASE may be any Debian-like environment, such as a task's own.
ARG BASE=grantry-sandbox
FROM ${BASE}
USER 0

ARG CODEX=0.177.4
ARG CLAUDE_CODE=2.1.358
# The optional secret is a CA bundle, for networks that inspect TLS.
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export NODE_EXTRA_CA_CERTS=/run/secrets/ca; fi \
    && apt-get update \
    && apt-get install --yes --no-install-recommends nodejs npm \
    && npm install --global --cache=/tmp/npm "@openai/codex@${CODEX}" "@anthropic-ai/claude-code@${CLAUDE_CODE}" \
    && rm -rf /var/lib/apt/lists/* /tmp/npm

USER 1000:1000
