"""Makes the modules of an unmodified model use Kukri."""
