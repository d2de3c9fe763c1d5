apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: warpsweep
resources:
  - compiler.yaml
  - coordinator.yaml
  - worker.yaml
# Put in the registry that you pushed the images to. No host can have a name under .invalid.
images:
  - {name: warpsweep, newName: registry.invalid/warpsweep, newTag: 0.2.0}
  - {name: warpsweep-worker, newName: registry.invalid/warpsweep-worker, newTag: 0.2.0}
