repo:
  namespace: example
  api: v2.2
