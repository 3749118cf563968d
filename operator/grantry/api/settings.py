"""What the admin decides. The chart renders its values into this, as /etc/grantry/settings.json."""

from pydantic import Field, IPvAnyNetwork, JsonValue

from grantry.api.fields import Dollars, Duration, Model, Name, Size
from grantry.api.work import Cpus

SETTINGS_PATH = "/etc/grantry/settings.json"


class SecretKey(Model):
    name: str
    key: str


class TokenPrices(Model):
    """Dollars per million tokens."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None
    cache_write: Dollars | None = None


class ModelSettings(Model):
    base_url: str
    model: str
    api_key_secret: SecretKey | None = None
    price: TokenPrices | None = None
    context_window: int | None = Field(None, gt=0)
    max_output_tokens: int | None = Field(None, gt=0)
    max_concurrent: int | None = Field(None, gt=0)


class Prices(Model):
    cpu_hour: Dollars = 0.04
    memory_gib_hour: Dollars = Field(0.005, alias="memoryGiBHour")


class GpuType(Model):
    resource: str = "nvidia.com/gpu"
    price_per_hour: Dollars
    node_selector: dict[str, str] = {}
    tolerations: list[dict[str, JsonValue]] = []


class Tenant(Model):
    max_pool: Dollars | None = None
    max_gpus: int | None = Field(None, ge=0)


class NfsShare(Model):
    server: str
    path: str


class Dataset(Model):
    """One volume source, from which each grant gets its own read-only PersistentVolume."""

    size: Size
    nfs: NfsShare | None = None
    csi: dict[str, JsonValue] | None = None
    host_path: dict[str, JsonValue] | None = None


class DownloadService(Model):
    """A service whose downloads the proxy signs with the admin's token."""

    hosts: list[Name]
    token_secret: SecretKey | None = None


class EgressSettings(Model):
    private_hosts: list[Name] = []
    cluster_networks: list[IPvAnyNetwork] = []
    """Public ranges that the cluster uses for itself, refused as private ones are."""
    hugging_face: DownloadService = DownloadService(hosts=["huggingface.co"])
    kaggle: DownloadService = DownloadService(hosts=["www.kaggle.com", "api.kaggle.com"])
    extra_ca_secret: SecretKey | None = None
    """Certificates that the proxy trusts in upstream servers, beside the public ones."""


class SearchService(Model):
    base_url: str
    api_key_secret: SecretKey | None = None
    price: Dollars = 0
    """Held for each search, and charged unless the service reports its own figure."""


class SemanticScholar(SearchService):
    base_url: str = "https://api.semanticscholar.org"


class Exa(SearchService):
    base_url: str = "https://api.exa.ai"
    api_key_secret: SecretKey
    price: Dollars = 0.007


class SearchSettings(Model):
    """A service that is not named here is off."""

    semantic_scholar: SemanticScholar | None = None
    exa: Exa | None = None


class TracingSettings(Model):
    endpoint: str = Field("", pattern=r"^(https?://\S+)?$")
    """An OTLP/HTTP collector's base URL, without /v1/traces. Empty: no traces are sent."""
    headers_secret: SecretKey | None = None
    """Headers for the collector, in the form of OTEL_EXPORTER_OTLP_HEADERS."""


class RunDefaults(Model):
    cpus: Cpus = 2
    memory: Size = "8Gi"
    disk: Size = "20Gi"


class InspectionSettings(Model):
    model_budget: Dollars = 0.5
    duration: Duration = "10m"


class Images(Model):
    grantry: str = "grantry:local"
    sandbox: str = "grantry-sandbox:local"
    pull_policy: str = "IfNotPresent"


class Installation(Model):
    """Where the chart put Grantry's own parts."""

    namespace: str = "grantry-system"
    release: str = "grantry"
    gateway_service: str = "grantry-gateway"
    proxy_service: str | None = None


class Settings(Model):
    default_model: str = "default"
    models: dict[str, ModelSettings] = {}
    prices: Prices = Prices()
    default_gpu_type: str = ""
    gpu_types: dict[str, GpuType] = {}
    tenants: dict[str, Tenant] = {}
    datasets: dict[str, Dataset] = {}
    egress: EgressSettings = EgressSettings()
    search: SearchSettings = SearchSettings()
    tracing: TracingSettings = TracingSettings()
    workspace_retention: Duration = "30d"
    image_pull_secrets: list[str] = []
    runtime_class_name: str = ""
    storage_class_name: str = ""
    run_defaults: RunDefaults = RunDefaults()
    cpu_request_ratio: float = Field(1, gt=0, le=1)
    """Run pods request this fraction of their CPU limit; below 1, nodes are overcommitted."""
    inspection: InspectionSettings = InspectionSettings()
    acknowledged_spending: dict[str, Dollars] = {}
    """NAMESPACE/CITY to dollars: unfreezes a city whose ledger was found this much behind."""
    images: Images = Images()
    installation: Installation = Installation()
