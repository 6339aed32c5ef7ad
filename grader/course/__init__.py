"""nbgrader: the plug-ins that nbgrader_config.py names, and all else about it."""
