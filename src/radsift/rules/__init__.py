"""Labels with no training: term packs and staging."""
