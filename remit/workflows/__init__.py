"""The workflows. They are deterministic, and only orchestrate. Start with `loop.py`.

They run outside Temporal's sandbox, which would import them again for every run. The import rules in
`pyproject.toml` keep I/O out of their reach instead. A change to their commands needs `workflow.patched`.
"""
