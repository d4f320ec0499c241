"""What is stored, who may see it, and every change that can be made to it."""
