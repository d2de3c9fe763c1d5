# Not part of the kustomization: the secrets need it first, and deleting it deletes the database.
apiVersion: v1
kind: Namespace
metadata:
  name: warpsweep
  labels:
    pod-security.kubernetes.io/enforce: restricted
