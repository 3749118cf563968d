# Holds a pod's namespaces open on the native node. catatonit is the system's, linked statically.
FROM scratch
COPY catatonit /pause
USER 65535:65535
ENTRYPOINT ["/pause", "-P"]
