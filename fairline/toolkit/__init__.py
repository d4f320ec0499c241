"""What `import fairline` and the local commands offer. Nothing here needs a server or a database."""
