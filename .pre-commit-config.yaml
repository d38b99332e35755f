# The tools are those of .venv, so that they agree with `make lint`. Run `make` first.
exclude: ^tests/(golden|fixtures/format_\d+)/|/declarations\.py$
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: black
        name: black
        entry: .venv/bin/black --quiet
        language: system
        types: [python]
