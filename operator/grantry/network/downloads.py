"""The requests to Hugging Face and Kaggle that only read, and so may carry the admin's token.

The method is no guide: a GET can ask for a write token or for the account's settings, and
Kaggle's client sends everything as a POST. So the requests are listed.
"""

import re

from grantry.network.urls import folded

_NAME = r"[\w-][\w.-]*"
_REPOSITORY = rf"{_NAME}(/{_NAME})?"
_HUB_PAGE = rf"/(?!api/|settings/|oauth/)(datasets/)?{_REPOSITORY}"
_HUB_API = rf"/api/(models|datasets)/{_REPOSITORY}"
_ANY_QUERY = r"(\?.*)?"

_READS = {
    "huggingFace": (
        rf"(GET|HEAD) {_HUB_PAGE}/(resolve|raw)/.+",
        r"(GET|HEAD) /api/resolve-cache/(models|datasets)/.+",
        rf"GET {_HUB_API}(/(revision|tree|xet-read-token)/.+|/refs)?{_ANY_QUERY}",
        rf"POST {_HUB_API}/paths-info/[^/]+",
        rf"GET {_HUB_PAGE}/info/refs\?service=git-upload-pack",
        rf"POST {_HUB_PAGE}/git-upload-pack",
    ),
    "kaggle": (
        r"(GET|HEAD) /api/v1/(datasets|competitions/data)/(download|download-all|download-raw|list|view)/.+",
        rf"(GET|HEAD) /api/v1/models(/{_NAME}){{4,5}}/(get|files|download)(/.+)?{_ANY_QUERY}",
        r"POST /v1/datasets\.DatasetApiService/(GetDataset|ListDatasetFiles|DownloadDataset(Raw)?)",
        r"POST /v1/competitions\.CompetitionApiService/(ListDataFiles|DownloadDataFiles?)",
        r"POST /v1/models\.ModelApiService/"
        r"(GetModel(Instance)?|ListModelInstanceVersionFiles|DownloadModelInstanceVersion)",
    ),
}
# A repository may be named `tree` or have no owner, so these could pass for part of a listed path.
_NEVER = re.compile(r"/\.\.[/;?]|/xet-write-token/|^/api/.*/jwt[/?]")


def is_read(service: str, method: str, target: str) -> bool:
    if _NEVER.search(folded(target + "/")):
        return False
    return any(re.fullmatch(pattern, f"{method} {target}") for pattern in _READS[service])
