# Runs the Python on standard input and shows the value of a last expression. It may await at the top level.


def _run() -> None:
    import ast
    import sys

    tree = ast.parse(sys.stdin.buffer.read(), "<code>")
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else ast.parse("pass").body[0]
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    loop = None
    for part in compile(tree, "<code>", "exec", flags), compile(ast.Interactive([last]), "<code>", "single", flags):
        # Only code that awaits gets a loop, so that other code can start its own.
        if waiting := eval(part, globals()):
            import asyncio

            loop = loop or asyncio.new_event_loop()
            loop.run_until_complete(waiting)


_run()
