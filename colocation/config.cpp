// The ConfigMap that configures colocation.
