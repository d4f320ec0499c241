"""Django settings. Everything that differs between installations comes from FAIRLINE_* variables."""

from pathlib import Path
from urllib.parse import urlsplit

from fairline import environment, logs
from fairline.home import home_folder, secret_key, subfolder
from fairline.variables import value

HOME = home_folder()
BASE_URL = value("FAIRLINE_BASE_URL").rstrip("/")
CATALOGUE_TITLE = value("FAIRLINE_TITLE")
BROKER_URL = environment.broker_url()
SPARQL_URL = value("FAIRLINE_SPARQL_URL")
ERASURE_LOG = Path(value("FAIRLINE_ERASURE_LOG") or HOME / "erasures.jsonl")
ORIGINALS_DAYS = environment.amount("FAIRLINE_ORIGINALS_DAYS")
QUOTA_GB = environment.amount("FAIRLINE_QUOTA_GB") if value("FAIRLINE_QUOTA_GB") else None
SPARQL_SECONDS = environment.amount("FAIRLINE_SPARQL_SECONDS")
SPARQL_INDEX_MEGABYTES = int(environment.amount("FAIRLINE_SPARQL_INDEX_MEGABYTES"))
SPARQL_MEGABYTES = int(environment.amount("FAIRLINE_SPARQL_MEGABYTES"))
JOB_MINUTES = environment.amount("FAIRLINE_JOB_MINUTES")
JOB_MEGABYTES = environment.amount("FAIRLINE_JOB_MEGABYTES")
ALLOWED_NETWORKS = value("FAIRLINE_ALLOWED_NETWORKS").replace(",", " ").split()
RATE_FACTOR = environment.amount("FAIRLINE_RATE_FACTOR")
SIGN_UP = environment.one_of("FAIRLINE_SIGN_UP", "invited", "invited-by-anyone", "open")
DATACITE = environment.datacite_account()
OPENID_PROVIDERS = environment.openid_providers()

_store = environment.store(HOME)
IN_BUCKET = "bucket_name" in _store["OPTIONS"]
CACHE_MEGABYTES = environment.amount("FAIRLINE_CACHE_MEGABYTES")

_base = urlsplit(BASE_URL)
_https = _base.scheme == "https"

SECRET_KEY = value("FAIRLINE_SECRET_KEY") or secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = [_base.hostname or "", "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_base.scheme}://{_base.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_HSTS_SECONDS = 365 * 86_400 * _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz)$"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "fairline.catalogue",
    "fairline.frontend",
    # After the front end, whose templates replace some of theirs.
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
MIDDLEWARE = [
    "fairline.frontend.monitoring.timing",
    "django.middleware.security.SecurityMiddleware",
    "fairline.frontend.middleware.ErrorPages",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "fairline.frontend.middleware.content_security_policy",
    "fairline.api.problems.refuse_oversized",
    "fairline.api.problems.refuse_nul",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "fairline.frontend.middleware.visitors",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "fairline.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.contrib.humanize.templatetags.humanize", "fairline.frontend.filters"],
        },
    }
]

_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "catalogue.sqlite3",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        # A transaction takes the write lock at its start, which stands in for SELECT … FOR UPDATE.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
}
DATABASES = {"default": environment.database() or _SQLITE}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "default": _store,
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
# Beside the files, so that storing an upload is a rename.
FILE_UPLOAD_TEMP_DIR = subfolder(HOME, "tmp")
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 500
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # three for each column that is described
STATIC_URL = "/static/"
STATICFILES_DIRS = [("report", Path(__file__).parent / "toolkit/report/static")]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "catalogue.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
ACCOUNT_ADAPTER = "fairline.frontend.signing_in.Accounts"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*"]
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _base.scheme
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""  # added when the message is sent
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ALLAUTH_TRUSTED_PROXY_COUNT = int(environment.amount("FAIRLINE_PROXIES"))
SOCIALACCOUNT_ADAPTER = "fairline.frontend.signing_in.ProviderAccounts"
SOCIALACCOUNT_EMAIL_REQUIRED = False  # ORCID gives none
SOCIALACCOUNT_PROVIDERS = {
    "openid_connect": {
        "OAUTH_PKCE_ENABLED": True,
        "APPS": [
            {
                "provider_id": name,
                "name": provider.get("name", name),
                "client_id": provider["client_id"],
                "secret": provider["secret"],
                "settings": {
                    "server_url": provider["issuer"],
                    "scope": provider.get("scope", "openid profile email").split(),
                },
            }
            for name, provider in OPENID_PROVIDERS.items()
        ],
    }
}
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"

# Without a mail server, messages are kept as files in the home folder, or in the bucket.
EMAIL_BACKEND = (
    "fairline.catalogue.stored_mail.StoredMail" if IN_BUCKET else "django.core.mail.backends.filebased.EmailBackend"
)
EMAIL_FILE_PATH = HOME / "mail"
globals().update(environment.mail_server())
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = value("FAIRLINE_EMAIL_FROM") or f"no-reply@{_base.hostname}"
CONTACT_EMAIL = value("FAIRLINE_CONTACT_EMAIL") or DEFAULT_FROM_EMAIL

# It holds only the counters of the rate limits.
_FOLDER_CACHE = {
    "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
    "LOCATION": HOME / "rates",
    "OPTIONS": {"MAX_ENTRIES": 5000},
}
_REDIS_CACHE = {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": BROKER_URL}
CACHES = {"default": _REDIS_CACHE if BROKER_URL.startswith("redis") else _FOLDER_CACHE}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "fairline.api.authentication.BearerAuthentication",
        "fairline.api.authentication.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": [
        "rest_framework.permissions.IsAuthenticatedOrReadOnly",
        "fairline.api.authentication.WithinScope",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "fairline.api.negotiation.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "fairline.api.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "fairline.api.problems.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Fairline API",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": False},  # its links sit inside buttons, which screen readers cannot follow
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["fairline.api.problems.document"],
}

LOGGING = logs.CONFIGURATION
