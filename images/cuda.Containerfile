# A research environment with PyTorch. Its wheels bring CUDA's libraries, and the node brings the driver.
ARG BASE=grantry-sandbox
FROM ${BASE}
USER 0

ARG TORCH=2.15.0
# torch.compile needs a compiler. The optional secret is a CA bundle, for networks that inspect TLS.
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && apt-get update \
    && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/* \
    && python -m pip install --no-cache-dir "torch==${TORCH}" \
    && python -c "import torch; assert torch.version.cuda"

# NVIDIA_VISIBLE_DEVICES is left to the device plugin: `all` would show a pod GPUs that it does not pay for.
# Some platforms, GKE among them, mount the driver in /usr/local/nvidia.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    PATH=${PATH}:/usr/local/nvidia/bin \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 1000:1000
