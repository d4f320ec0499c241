"""Code that fetches a file. Each address is quoted for its language, since a file's name is a user's text."""

import json
import shlex
from urllib.parse import urlencode

from fairline.catalogue.links import absolute
from fairline.catalogue.models import VersionFile


def snippets_for(file: VersionFile, table: str | None, *, needs_token: bool) -> dict[str, str]:
    url = absolute(file.download_path)
    header = ' -H "Authorization: Bearer $FAIRLINE_TOKEN"' * needs_token
    found = {"curl": f"curl -fL{header} -o {shlex.quote('./' + file.name)} {shlex.quote(url)}"}
    if table is None:
        return found
    parquet, csv = (
        json.dumps(f"{url}?{urlencode({'format': form} | ({'table': table} if table else {}))}")
        for form in ("parquet", "csv")
    )
    python = ', storage_options={"Authorization": "Bearer " + os.environ["FAIRLINE_TOKEN"]}' * needs_token
    r = ', headers = c(Authorization = paste("Bearer", Sys.getenv("FAIRLINE_TOKEN")))' * needs_token
    imports = "import os\n" * needs_token + "import pandas as pd\n"
    return found | {
        "pandas": f"{imports}\ndata = pd.read_parquet({parquet}{python})",
        "R": f"data <- read.csv(url({csv}{r}), check.names = FALSE)",
    }
