crds: { enabled: false }
