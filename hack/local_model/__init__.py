"""A real, very small model, served on this machine by llama.cpp."""
