"""Who can play: baselines, outside engines, and the PLAYER notation."""
