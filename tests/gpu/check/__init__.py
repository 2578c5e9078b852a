"""The parts of scripts/gpu-check. Start reading at checks.py, then visit.py."""
