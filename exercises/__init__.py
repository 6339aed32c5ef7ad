"""Recurrent neural networks: the exercises."""
