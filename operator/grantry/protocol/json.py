"""A JSON object for which we keep no model: a Kubernetes object, or a provider's request or answer."""

from typing import Any

type Json = dict[str, Any]
