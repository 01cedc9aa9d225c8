"""What a plugin implements: adapters, readers, steps, metrics and demos."""
