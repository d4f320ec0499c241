#!/usr/bin/env python
"""Django's management commands. `fairline manage` does the same in an installed copy."""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "fairline.settings")
    execute_from_command_line(sys.argv)
