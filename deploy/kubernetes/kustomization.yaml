# Three replicas that share one crawl through Redis. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - agentedge.yaml
  - redis.yaml

# The generated name changes with the file, so a new setting rolls the pods.
configMapGenerator:
  - name: agentedge
    files:
      - agentedge.toml

# Name the image that you built from deploy/Dockerfile and pushed.
images:
  - name: agentedge
    newName: registry.example.com/agentedge
    newTag: 0.1.0
