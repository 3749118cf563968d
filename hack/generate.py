"""Writes the CRDs, the chart's schema and dashboards, and the references. --check fails if any is stale."""

import argparse
import json
import sys
from pathlib import Path

import yaml

from grantry.api.kinds import DEFINED
from grantry.cli import reference
from hack.dashboards.boards import dashboards
from hack.layout import ROOT
from hack.references import api, metrics, values
from hack.schemas import crds
from hack.schemas.values import SCHEMA_PATH, values_schema

NOTICE = "Generated from {} by `make generate`. Do not edit."


def generated_files() -> dict[Path, str]:
    files = {SCHEMA_PATH: values_schema()}
    for page, source, lines in (
        ("api", "operator/grantry/api", api.lines()),
        ("cli", "operator/grantry/cli", reference.render().splitlines()),
        ("metrics", "the servers' declarations", metrics.lines()),
        ("values", "operator/grantry/api/settings.py and hack/schemas/values.py", values.lines()),
    ):
        files[ROOT / f"docs/{page}.md"] = "\n".join((f"<!-- {NOTICE.format(source)} -->", *lines, ""))
    for name, text in dashboards().items():
        files[ROOT / f"charts/grantry/files/dashboards/{name}.json"] = text
    for resource in DEFINED:
        # Through JSON, so that shared parts are written out and not as YAML aliases.
        definition = json.loads(json.dumps(crds.definition(resource)))
        text = f"# {NOTICE.format('operator/grantry/api')}\n"
        text += yaml.safe_dump(definition, sort_keys=False, width=110)
        # Helm reads only its own folder. The files of crds/ are links to these.
        files[ROOT / f"charts/grantry/files/crds/{resource.plural}.yaml"] = text
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    stale = {
        path: text
        for path, text in generated_files().items()
        if not path.exists() or path.read_text() != text
    }
    if check and stale:
        sys.exit(
            f"Out of date; run `make generate`: {', '.join(str(path.relative_to(ROOT)) for path in stale)}"
        )
    for path, text in stale.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main()
