"""What the admin decides. The chart renders its values into this, as /etc/grantry/settings.json."""

from functools import partial
from ipaddress import ip_network
from typing import Annotated

from pydantic import BeforeValidator, Field, IPvAnyNetwork, JsonValue

from grantry.api.fields import Dollars, Duration, Model, Name, Size
from grantry.api.work import Cpus

SETTINGS_PATH = "/etc/grantry/settings.json"

# Helm cannot tell that 10.1.2.3/8 has host bits set, so that must not stop a server from starting.
Network = Annotated[IPvAnyNetwork, BeforeValidator(partial(ip_network, strict=False))]


class SecretKey(Model):
    name: str = Field(min_length=1)
    key: str = Field(min_length=1)


class TokenPrices(Model):
    """Dollars per million tokens."""

    input: Dollars
    """For the prompt."""
    output: Dollars
    """For the answer, reasoning included."""
    cached_input: Dollars | None = None
    """For the part of the prompt that is read from the provider's cache."""
    cache_write: Dollars | None = None
    """For the part of the prompt that is written to it."""


class ModelSettings(Model):
    base_url: str
    """The provider's API, such as https://api.openai.com/v1."""
    model: str
    """The provider's name for the model."""
    api_key_secret: SecretKey | None = None
    """The provider's key. Only the gateway reads it."""
    price: TokenPrices | None = None
    """Dollars per million tokens. Unset: the published price; a model with neither is refused."""
    context_window: int | None = Field(None, gt=0)
    """In tokens. Unset: the published figure."""
    max_output_tokens: int | None = Field(None, gt=0)
    """The most tokens in one answer."""
    max_concurrent: int | None = Field(None, gt=0)
    """The most requests under way at once, across all the gateway's replicas."""


class Prices(Model):
    cpu_hour: Dollars = 0.04
    """For one CPU of a pod's limit."""
    memory_gib_hour: Dollars = Field(0.005, alias="memoryGiBHour")
    """For one GiB of a pod's limit."""


class GpuType(Model):
    resource: str = "nvidia.com/gpu"
    """The name that the device plugin advertises."""
    price_per_hour: Dollars
    """For one GPU."""
    node_selector: dict[str, str] = {}
    """The labels of the nodes that have this type."""
    tolerations: list[dict[str, JsonValue]] = []
    """For those nodes' taints."""


class Tenant(Model):
    max_pool: Dollars | None = None
    """The most that their pools can add up to."""
    max_gpus: int | None = Field(None, ge=0)
    """The most GPUs that their runs can hold at once."""


class NfsShare(Model):
    server: str
    """Its host name or address."""
    path: str
    """The exported folder."""


class Dataset(Model):
    """One volume source, from which each grant gets its own read-only PersistentVolume."""

    size: Size
    """The volume's stated capacity."""
    nfs: NfsShare | None = None
    """An NFS share. Set one of nfs, csi and hostPath."""
    csi: dict[str, JsonValue] | None = None
    """A PersistentVolume's `csi` source."""
    host_path: dict[str, JsonValue] | None = None
    """A PersistentVolume's `hostPath` source, which every node must have."""


class DownloadService(Model):
    """A service whose downloads the proxy signs with the admin's token."""

    hosts: list[Name]
    """The hosts that are sent the token."""
    token_secret: SecretKey | None = None
    """The token. Only the proxy reads it."""


class EgressSettings(Model):
    private_hosts: list[Name] = []
    """The only hosts with private addresses that the proxy will reach."""
    cluster_networks: list[Network] = []
    """Public ranges that the cluster uses for itself, refused as private ones are."""
    hugging_face: DownloadService = DownloadService(hosts=["huggingface.co"])
    """Downloads from Hugging Face."""
    kaggle: DownloadService = DownloadService(hosts=["www.kaggle.com", "api.kaggle.com"])
    """Downloads from Kaggle."""
    extra_ca_secret: SecretKey | None = None
    """Certificates that the proxy trusts in upstream servers, beside the public ones."""


class SearchService(Model):
    base_url: str
    """The service's API."""
    api_key_secret: SecretKey | None = None
    """Its key. Only the gateway reads it."""
    price: Dollars = 0
    """Held for each search, and charged unless the service reports its own figure."""


class SemanticScholar(SearchService):
    base_url: str = "https://api.semanticscholar.org"
    """The service's API."""


class Exa(SearchService):
    base_url: str = "https://api.exa.ai"
    """The service's API."""
    api_key_secret: SecretKey
    """Its key. Only the gateway reads it."""
    price: Dollars = 0.007
    """Held for each search, and charged unless the service reports its own figure."""


class SearchSettings(Model):
    """A service that is not named here is off."""

    semantic_scholar: SemanticScholar | None = None
    """Searches papers."""
    exa: Exa | None = None
    """Searches the web."""


class TracingSettings(Model):
    endpoint: str = Field("", pattern=r"^(https?://\S+)?$")
    """An OTLP/HTTP collector's base URL, without /v1/traces. Empty: no traces are sent."""
    headers_secret: SecretKey | None = None
    """Headers for the collector, in the form of OTEL_EXPORTER_OTLP_HEADERS."""


class RunDefaults(Model):
    cpus: Cpus = 2
    """The CPU limit."""
    memory: Size = "8Gi"
    """The memory limit."""
    disk: Size = "20Gi"
    """The size of the workspace's volume."""


class InspectionSettings(Model):
    model_budget: Dollars = 0.5
    """For the inspector's model calls."""
    duration: Duration = "10m"
    """The deadline of the inspector's pod."""


class Images(Model):
    grantry: str = "grantry:local"
    """The controller, the gateway, the clerk and Grantry's containers in the runs' pods."""
    sandbox: str = "grantry-sandbox:local"
    """For tasks that name no image."""
    pull_policy: str = "IfNotPresent"


class Installation(Model):
    """Where the chart put Grantry's own parts."""

    namespace: str = "grantry-system"
    release: str = "grantry"
    gateway_service: str = "grantry-gateway"
    proxy_service: str | None = None


class Settings(Model):
    default_model: str = "default"
    """The model of a role that a City names none for."""
    models: dict[str, ModelSettings] = {}
    """The models that cities may name. Nothing is spent without one."""
    prices: Prices = Prices()
    """What compute costs an hour."""
    default_gpu_type: str = ""
    """For runs that ask for GPUs and name no type."""
    gpu_types: dict[str, GpuType] = {}
    """The GPUs that runs may ask for."""
    tenants: dict[str, Tenant] = {}
    """Caps on all the cities of a namespace together, by namespace."""
    datasets: dict[str, Dataset] = {}
    """Mounted read-only into the runs that name them."""
    egress: EgressSettings = EgressSettings()
    """What the egress proxy may reach, and with which credentials."""
    search: SearchSettings = SearchSettings()
    """Research tools for runs that have network access. One that is not named is off."""
    tracing: TracingSettings = TracingSettings()
    """Where the gateway sends traces."""
    workspace_retention: Duration = "30d"
    """How long a settled grant's volumes are kept."""
    image_pull_secrets: list[str] = []
    """Names of Secrets in the release's namespace, for Grantry's pods and the runs' alike."""
    runtime_class_name: str = ""
    """gVisor or Kata, for run pods."""
    storage_class_name: str = ""
    """For the runs' volumes. Empty: the cluster's default."""
    run_defaults: RunDefaults = RunDefaults()
    """For runs that state no limits of their own."""
    cpu_request_ratio: float = Field(1, gt=0, le=1)
    """Run pods request this fraction of their CPU limit; below 1, nodes are overcommitted."""
    inspection: InspectionSettings = InspectionSettings()
    """What is set aside to audit each run."""
    acknowledged_spending: dict[str, Dollars] = {}
    """NAMESPACE/CITY to dollars: unfreezes a city whose ledger was found this much behind."""
    images: Images = Images()
    installation: Installation = Installation()
