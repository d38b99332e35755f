- id: genop-check
  name: genop generate --check
  description: Fails if what genop generated no longer matches its ops and templates.
  entry: genop generate --check
  # The project's own environment has the TensorFlow and the black that decide the output.
  language: system
  pass_filenames: false
  always_run: true
