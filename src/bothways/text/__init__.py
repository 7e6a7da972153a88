"""Analysis, passage splitting and highlights."""
