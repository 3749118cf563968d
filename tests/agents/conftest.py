from tests.support.cluster import cluster, kube, namespace

__all__ = ["cluster", "kube", "namespace"]
