"""Actors as ONNX files."""
