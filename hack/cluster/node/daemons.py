"""Configure and run the programs of Kubernetes."""

import asyncio
import logging
import shutil
from pathlib import Path
from string import Template

from hack.cluster.node.plan import (
    ADMIN_KUBECONFIG,
    API_PORT,
    CONFIG,
    LOGS,
    NODE_IP,
    NODE_NAME,
    POD_CIDR,
    SERVICE_CIDR,
    UPLINK_HOSTS,
)
from hack.layout import TOOLS
from hack.shell import run

# Each program with its flags. Relative paths start at CONFIG.
CONTROL_PLANE = {
    "etcd": "--data-dir /var/lib/etcd --unsafe-no-fsync --log-level warn",
    "containerd": "--config containerd.toml --log-level warn",
    # The cost estimate needs a newer etcd than conda-forge has.
    "kube-apiserver": f"""
        --feature-gates SizeBasedListCostEstimate=false
        --etcd-servers http://127.0.0.1:2379
        --bind-address {NODE_IP} --advertise-address {NODE_IP} --secure-port {API_PORT}
        --service-cluster-ip-range {SERVICE_CIDR}
        --tls-cert-file pki/apiserver.crt --tls-private-key-file pki/apiserver.key
        --client-ca-file pki/ca.crt --authorization-mode Node,RBAC
        --service-account-key-file pki/sa.pub --service-account-signing-key-file pki/sa.key
        --service-account-issuer https://kubernetes.default.svc.cluster.local
        --kubelet-client-certificate pki/apiserver-kubelet-client.crt
        --kubelet-client-key pki/apiserver-kubelet-client.key
        --kubelet-preferred-address-types InternalIP""",
}
API_CLIENTS = {
    "kube-controller-manager": """
        --kubeconfig controller-manager.conf --leader-elect=false --secure-port 0
        --use-service-account-credentials --service-account-private-key-file pki/sa.key
        --root-ca-file pki/ca.crt --flex-volume-plugin-dir /var/lib/kubelet/volume-plugins
        --kube-api-qps 100 --kube-api-burst 200""",
    "kube-scheduler": "--kubeconfig scheduler.conf --leader-elect=false --secure-port 0",
    "kubelet": f"--config kubelet.yaml --kubeconfig kubelet.conf --node-ip {NODE_IP}",
    # The zeroes keep kube-proxy from changing the machine's connection tracking.
    "kube-proxy": f"""
        --kubeconfig {ADMIN_KUBECONFIG.name} --proxy-mode nftables --cluster-cidr {POD_CIDR}
        --oom-score-adj 0 --conntrack-max-per-core 0
        --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0""",
    "coredns": "-conf Corefile",
}


def configure() -> None:
    def fill_in(template: str, target: str) -> None:
        text = Template(Path(template).read_text()).substitute(NODE_IP=NODE_IP, POD_CIDR=POD_CIDR)
        Path(target).write_text(text)

    shutil.copytree(Path(__file__).parent / "config", CONFIG, copy_function=fill_in, dirs_exist_ok=True)
    (CONFIG / "cni-plugins").symlink_to(TOOLS / "node/lib/cni")
    UPLINK_HOSTS.touch()
    version = run("kubeadm", "version", "--output", "short").strip()
    common = ["--cert-dir", str(CONFIG / "pki"), "--kubernetes-version", version]
    common += ["--apiserver-advertise-address", NODE_IP]
    phase = ("kubeadm", "init", "phase")
    run(*phase, "certs", "all", *common, "--apiserver-cert-extra-sans", "127.0.0.1")
    run(*phase, "kubeconfig", "all", *common, "--kubeconfig-dir", CONFIG, "--node-name", NODE_NAME)


async def keep_running(program: str, flags: str) -> None:
    with (LOGS / f"{program}.log").open("a") as log:
        while True:
            process = await asyncio.create_subprocess_exec(
                program, *flags.split(), cwd=CONFIG, stdout=log, stderr=log
            )
            (CONFIG / f"{program}.pid").write_text(str(process.pid))
            logging.warning("%s exited with %d; see %s", program, await process.wait(), log.name)
            await asyncio.sleep(2)
