"""Users' own policies, run in child processes. This guards against accidents; it is no sandbox.

In the parent:  `remote` (a run), `guarded` (an executor), `lines` (line stepping), `templates`;
                `guard` starts and watches each child.
In the child:   `child` (its set-up), `server` (one run), `rewinding`, `players`, `loading`,
                `surveying`, `global_state`.
In both:        `tracing`, `sketch`, `failures`, `values`.
"""
