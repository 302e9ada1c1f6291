repo:
  namespace: bundled
  api: v2.2
