"""The bundled study that `schematize demo` runs."""
