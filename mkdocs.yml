site_name: genop
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [tools/manual.py]
watch: [README.md, runtime]

nav:
  - Home: index.md
  - Installing: install.md
  - Tutorials:
      - Wrap a custom op: tutorials/custom-op.md
      - Call a SavedModel: tutorials/saved-model.md
      - Look inside and fine-tune a model: tutorials/fine-tuning.md
      - Generate a binding: tutorials/binding.md
  - Generating:
      - cli.md
      - custom-ops.md
      - Typed ops for TensorFlow: tensorflow.md
      - templates.md
      - bindings.md
      - builds.md
  - The runtime:
      - op-functions.md
      - scopes.md
      - programs.md
      - gradients.md
      - errors.md
      - graphs.md
      - sessions.md
      - models.md
      - clusters.md
      - porting.md
  - Reference:
      - reference/core.md
      - reference/graphs.md
      - reference/programs.md
      - reference/gradients.md
      - reference/models.md
      - reference/dtypes.md
      - reference/errors.md
      - Ops: ops/index.md
  - The project:
      - limits.md
      - changelog.md
      - performance.md
      - architecture.md
      - private-interfaces.md
      - contributing.md

not_in_nav: |
  /ops/
  /source/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css: [site.css]

markdown_extensions:
  - attr_list
  - sane_lists # A list that code interrupts keeps its numbers.
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true, inline_syntax: [dollar], block_syntax: [dollar]}
  - pymdownx.magiclink
  - pymdownx.superfences
  - pymdownx.escapeall: {hardbreak: true} # CommonMark's escapes, which the op pages use.

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [runtime]
          options:
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^(_|around$|bodies$|live$)", "^__call__$"]
            inherited_members: [run, devices]  # The plain Session's.
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_labels: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
