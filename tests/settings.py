"""The real settings, in a home folder that lasts as long as the process."""

import atexit
import os
import shutil
import tempfile

from tests.support.production import own_places

for name in [name for name in os.environ if name.startswith("FAIRLINE_") and "_TESTS_" not in name]:
    del os.environ[name]
os.environ["FAIRLINE_HOME"] = tempfile.mkdtemp(prefix="fairline-tests-")
os.environ["FAIRLINE_NAME_MODEL"] = "none"  # only the tests of the model itself should need it
os.environ.update(own_places())
if database := os.environ.get("FAIRLINE_TESTS_DATABASE_URL"):
    os.environ["FAIRLINE_DATABASE_URL"] = database
atexit.register(shutil.rmtree, os.environ["FAIRLINE_HOME"], ignore_errors=True)

from fairline.settings import *  # noqa: E402, F403

BASE_URL = "http://testserver"
RATE_FACTOR = 0
ACCOUNT_RATE_LIMITS = False
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
