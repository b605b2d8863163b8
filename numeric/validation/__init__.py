"""Someone's EM code, run beside the derived formulas.

`subject` runs the code in a `worker` process and `dialects` adapts the calls to its conventions. `probes`
makes `cases`, `judges` compares the results and recognises known `faults`, and `validator` reports.
"""
