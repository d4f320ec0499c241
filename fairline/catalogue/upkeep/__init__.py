"""Looking after an installation: verifying, collecting, backing up and restoring."""
