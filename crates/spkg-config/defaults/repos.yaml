repos:
  builtin: $bundled
