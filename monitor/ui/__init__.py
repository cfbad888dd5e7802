"""The terminal: screens, widgets and renderers. Keys become calls on `live`."""
