import itertools
from contextlib import ExitStack

import pytest

from editor import Editor
from mock_endpoint import MockEndpoint


@pytest.fixture
def start():
    """Returns an editor on the real server, and an endpoint that cycles through `replies`."""
    with ExitStack() as stack:

        def start(*replies, gate=None, **options):
            cycle = itertools.cycle(replies)

            def reply(message):
                if gate:
                    assert gate.wait(30)
                return next(cycle) if message.startswith("Write the body") else "1. Work it out."

            endpoint = stack.enter_context(MockEndpoint(reply))
            return stack.enter_context(Editor(endpoint=endpoint.url, **options)), endpoint

        yield start
