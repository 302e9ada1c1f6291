        "Expecting SPACK package %0 at %1 but not found");
    D.Diag(DiagID) << Prefix << Cand.Path;
    return {};

      "Expecting one SPACK package %0 at %1 but found more");
  D.Diag(DiagID) << Prefix << Cand.Path;
  return {};
