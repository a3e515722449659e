"""What routes share: errors as problem documents, limits on bodies, parameters."""
