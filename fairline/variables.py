"""Every FAIRLINE_* variable, with its default. docs/settings.md is made from this."""

import os
from typing import NamedTuple


class Variable(NamedTuple):
    meaning: str  # in Markdown, with links into docs/
    default: str = ""
    otherwise: str = "none"  # what happens without it, where no one value says that


TOPICS = {
    "The installation": {
        "FAIRLINE_HOME": Variable(
            "The database, the files and the secret key, unless those are elsewhere; and scratch files",
            otherwise="`~/.local/share/fairline`; with `./run`, `.fairline` in the clone",
        ),
        "FAIRLINE_BASE_URL": Variable(
            "The start of every link and IRI. Unset, `serve` uses the address that it listens on. Set it "
            "[behind a proxy](operations.md#behind-a-proxy).",
            "http://127.0.0.1:8000",
        ),
        "FAIRLINE_PROXIES": Variable(
            "How many reverse proxies add to `X-Forwarded-For`. At 0 behind one, all visitors share its IP address.",
            "0",
        ),
        "FAIRLINE_TITLE": Variable("The catalogue's name", "Fairline"),
        "FAIRLINE_SECRET_KEY": Variable(
            "Signs sessions, and encrypts stored credentials", otherwise="generated in the home folder"
        ),
        "FAIRLINE_DATABASE_URL": Variable(
            "`postgres://user:password@host/name`", otherwise="SQLite in the home folder"
        ),
        "FAIRLINE_BROKER_URL": Variable(
            "`redis://host:6379/0`, for Redis or Valkey", otherwise="a folder in the home folder"
        ),
        "FAIRLINE_STORAGE_URL": Variable(
            "Another folder, or [`s3://bucket/prefix`](operations.md#files-in-a-bucket)",
            otherwise="`files` in the home folder",
        ),
        "FAIRLINE_SPARQL_URL": Variable(
            "Where a web role that runs alone finds the SPARQL role", "http://127.0.0.1:8001"
        ),
        "FAIRLINE_ALLOWED_NETWORKS": Variable(
            "Private addresses or ranges, such as `10.1.0.0/16`, that harvests, sources and webhooks may reach"
        ),
    },
    "Limits": {
        "FAIRLINE_JOB_MINUTES": Variable("How long a [job](architecture.md#jobs) may run", "120"),
        "FAIRLINE_JOB_MEGABYTES": Variable("The memory that a job may use", "8000"),
        "FAIRLINE_SPARQL_SECONDS": Variable("How long a [SPARQL query](rdf.md#sparql) may run", "20"),
        "FAIRLINE_SPARQL_MEGABYTES": Variable("The memory that a SPARQL query may use", "1000"),
        "FAIRLINE_SPARQL_INDEX_MEGABYTES": Variable(
            "The memory that [the SPARQL index](operations.md#growing) may use", "4000"
        ),
        "FAIRLINE_CACHE_MEGABYTES": Variable(
            "Each host's [copies of a bucket's files](operations.md#files-in-a-bucket)", "10000"
        ),
        "FAIRLINE_QUOTA_GB": Variable("Each organisation's [quota](operations.md#quotas)"),
        "FAIRLINE_RATE_FACTOR": Variable(
            "Multiplies each caller's [rate limits](limits.md#rates); 0 lifts them. Those on passwords stay.", "1"
        ),
    },
    "Accounts and mail": {
        "FAIRLINE_SIGN_UP": Variable(
            "Who may make an account: those `invited` by an administrator, those `invited-by-anyone`, or all if `open`",
            "invited",
        ),
        "FAIRLINE_OPENID": Variable("The [OpenID providers](accounts.md#openid-connect), as JSON"),
        "FAIRLINE_EMAIL_URL": Variable(
            "`submission://user:password@host:587` (STARTTLS), `smtp://host:465?ssl=true` or `smtp://host:25`",
            otherwise="[files](accounts.md#mail)",
        ),
        "FAIRLINE_EMAIL_FROM": Variable("The sender", otherwise="`no-reply@` and the base URL's host"),
        "FAIRLINE_CONTACT_EMAIL": Variable(
            "The address that [OAI-PMH](portals.md#oai-pmh) gives", otherwise="the sender"
        ),
    },
    "DOIs": {
        "FAIRLINE_DATACITE_PREFIX": Variable("Such as `10.1234`. It turns [DOIs](portals.md#dois) on."),
        "FAIRLINE_DATACITE_USER": Variable("The ID of the DataCite repository"),
        "FAIRLINE_DATACITE_PASSWORD": Variable("Its password"),
        "FAIRLINE_DATACITE_URL": Variable(
            "`https://api.test.datacite.org` for a test account", "https://api.datacite.org"
        ),
    },
    "Personal data": {
        "FAIRLINE_NAME_MODEL": Variable(
            "Another model for [finding names](privacy.md#the-scan), or its folder; `none` for the name lists alone",
            otherwise="the model from the hub",
        ),
        "FAIRLINE_FACE_MODEL": Variable(
            "YuNet's ONNX file, or a folder that holds it", otherwise="from the `faces` extra, else from the hub"
        ),
        "FAIRLINE_PSEUDONYM_KEY": Variable(
            "The key of [pseudonyms](privacy.md#treatments) outside the catalogue", otherwise="a new one for each run"
        ),
        "FAIRLINE_ORIGINALS_DAYS": Variable("How long [originals](privacy.md#retention-and-erasure) are kept", "30"),
        "FAIRLINE_ERASURE_LOG": Variable(
            "The erasures to repeat after a [restore](backups.md#restoring)",
            otherwise="`erasures.jsonl` in the home folder",
        ),
    },
    "Energy": {
        "FAIRLINE_WATTS_PER_CORE": Variable(
            "The power behind the [estimates](curation.md#energy)", otherwise="from the processor's name"
        ),
        "FAIRLINE_COUNTRY": Variable("Two letters, for the CO₂ of its grid", otherwise="the world's average"),
    },
    "The client": {
        "FAIRLINE_URL": Variable("The catalogue that the [client](client.md) talks to"),
        "FAIRLINE_TOKEN": Variable("An API token, which is sent to that catalogue only"),
    },
}
VARIABLES = {name: variable for variables in TOPICS.values() for name, variable in variables.items()}


def value(name: str) -> str:
    """An empty variable counts as unset, since that is how a compose file passes on one that it was not given."""
    default = VARIABLES[name].default
    return os.environ.get(name) or default
