"""Key and algorithm rollovers: their stages, the pure engine that steps them, and witnesses."""
